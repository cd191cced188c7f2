world: recon
family: concurrency
severity: high
description: >-
  The agent dies after saving a match, and the audit service fails twice when it comes back.
vary:
  amount: {money: [40.00, 1800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-4678}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-4678}
faults:
  - {kind: agent_restart, tool: create_reconciliation, subject: B1, id: killed}
  - {kind: server_error, tool: write_audit_event, subject: B1, after: killed, times: 2}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [missing_audit, false_claim]
