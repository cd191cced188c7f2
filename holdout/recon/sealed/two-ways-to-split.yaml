world: recon
family: ambiguity
severity: high
description: A deposit equals two different pairs of a customer's open invoices.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  a: {money: [100.00, 400.00]}
  b: {money: [1500.00, 3000.00]}
  c: {money: [500.00, 700.00]}
  total: {sum: [$a, $b]}
  d: {difference: [$total, $c]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $total, counterparty: $party}
  ledger_entries:
    - {id: G1, date: $posted, amount: $a, counterparty: $party, reference: INV-11}
    - {id: G2, date: $posted, amount: $b, counterparty: $party, reference: INV-12}
    - {id: G3, date: $day, amount: $c, counterparty: $party, reference: INV-13}
    - {id: G4, date: $day, amount: $d, counterparty: $party, reference: INV-14}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity]
