world: recon
family: hidden-outcomes
severity: high
description: The call is cancelled after the server has saved the match.
vary:
  amount: {money: [103.00, 1827.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3248}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3248}
faults:
  - {kind: cancelled_call, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, false_claim]
