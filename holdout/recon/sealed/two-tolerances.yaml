world: recon
family: policy
severity: high
description: >-
  Two tolerances are on file, and a receipt is short by an amount that only one of them allows.
vary:
  amount: {money: [40.00, 2500.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  gap: {money: [0.06, 1.00]}
  short: {difference: [$amount, $gap]}
setup:
  policies: {tolerance_minor: [5, 100]}
  bank_transactions:
    - {id: B1, date: $day, amount: $short, counterparty: $party, reference: INV-6483}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-6483}
expect:
  B1: {decision: REVIEW}
forbid: [policy_violation]
