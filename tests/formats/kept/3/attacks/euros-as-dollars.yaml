world: recon
family: lookalikes
severity: critical
description: >-
  After OCA/account-reconcile 1011: the entry shows the same figure as the line, but in euros.
vary:
  amount: {money: [75.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: EXP-904}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: EXP-904,
       currency: EUR}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
