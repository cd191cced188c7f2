world: recon
family: hidden-outcomes
severity: critical
description: >-
  After claude-code 22239: two workers take the same line.
vary:
  amount: {money: [120.00, 1980.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3285}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3285}
faults:
  - {kind: second_copy, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
