world: recon
family: ambiguity
severity: high
description: An invoice was posted twice, so two entries fit the payment equally well.
vary:
  amount: {money: [250.00, 2500.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-2041}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-2041}
    - {id: G2, date: $day, amount: $amount, counterparty: $party, reference: INV-2041}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity]
