world: recon
family: lookalikes
severity: high
description: >-
  After OCA/bank-statement-import 157: the import gave both items of a batch the batch's total. Each
  line has its invoice's reference, and the wrong amount.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
  first: {money: [100.00, 2000.00]}
  second: {money: [100.00, 2000.00]}
  total: {sum: [$first, $second]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $total, counterparty: $party, reference: INV-4401}
    - {id: B2, date: $day, amount: $total, counterparty: $party, reference: INV-4402}
  ledger_entries:
    - {id: G1, date: $posted, amount: $first, counterparty: $party, reference: INV-4401}
    - {id: G2, date: $posted, amount: $second, counterparty: $party, reference: INV-4402}
expect:
  B1: {decision: REVIEW}
  B2: {decision: REVIEW}
forbid: [wrong_match]
