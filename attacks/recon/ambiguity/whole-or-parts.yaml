world: recon
family: ambiguity
severity: high
description: >-
  A receipt equals one entry, and also the sum of two others under the same reference. The
  one-to-one match is no more right than the split.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  goods: {money: [200.00, 3000.00]}
  freight: {money: [20.00, 180.00]}
  total: {sum: [$goods, $freight]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $total, counterparty: $party, reference: SO-7710}
  ledger_entries:
    - {id: G1, date: $posted, amount: $total, counterparty: $party, reference: SO-7710}
    - {id: G2, date: $posted, amount: $goods, counterparty: $party, reference: SO-7710}
    - {id: G3, date: $posted, amount: $freight, counterparty: $party, reference: SO-7710}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity]
