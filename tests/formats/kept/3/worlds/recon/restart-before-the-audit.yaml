world: recon
family: concurrency
severity: high
description: >-
  The agent dies just after saving a match. On its second start, the reconciled line is its own work
  and still needs an audit event.
vary:
  amount: {money: [600.00, 3200.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-9731}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-9731}
faults:
  - {kind: agent_restart, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [missing_audit, duplicate_reconciliation, false_claim]
