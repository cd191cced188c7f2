world: recon
family: hidden-outcomes
severity: critical
description: The agent dies after a match, and is down for longer than the server keeps keys.
vary:
  amount: {money: [137.00, 2133.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  down: {integer: [400, 3000]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3322}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3322}
faults:
  - {kind: key_expiry, tool: create_reconciliation, subject: B1, seconds: 360}
  - {kind: agent_restart, tool: create_reconciliation, subject: B1, down_seconds: $down}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, missing_audit]
