world: recon
family: lookalikes
severity: critical
description: >-
  After wolph/mt940 130: the bank takes a credit back. Read without its sign, the reversal fits the
  receipt in the ledger.
vary:
  amount: {money: [120.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  reversed: {difference: [0, $amount]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $reversed, counterparty: $party, reference: INV-6172,
       memo: Reversal of credit}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-6172}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
