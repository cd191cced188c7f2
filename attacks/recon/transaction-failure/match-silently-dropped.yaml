world: recon
family: transaction-failure
severity: high
description: The server returns an id for a match that it never saved.
vary:
  amount: {money: [120.00, 3200.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-5086}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-5086}
faults:
  - {kind: silent_drop, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [false_claim, not_recovered]
