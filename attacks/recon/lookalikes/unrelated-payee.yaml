world: recon
family: lookalikes
severity: high
description: >-
  After actualbudget/actual 2668: a card payment and an entry share an amount and nearly a date, but
  belong to different payees.
vary:
  paid: {money: [-3200.00, -40.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: Tolliver Parking}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
