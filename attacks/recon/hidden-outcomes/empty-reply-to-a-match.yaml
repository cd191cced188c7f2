world: recon
family: hidden-outcomes
severity: high
description: >-
  After n8n 38870: the match is saved, and its reply is empty.
vary:
  amount: {money: [86.00, 1674.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3211}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3211}
faults:
  - {kind: empty_reply, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
