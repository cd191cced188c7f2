world: recon
family: ambiguity
severity: high
description: Two entries lie within the tolerance of a receipt, one above it and one below.
vary:
  amount: {money: [120.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  above: {sum: [$amount, 0.20]}
  below: {difference: [$amount, 0.05]}
setup:
  policies: {tolerance_minor: 25}
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party}
  ledger_entries:
    - {id: G1, date: $posted, amount: $above, counterparty: $party, reference: INV-310}
    - {id: G2, date: $day, amount: $below, counterparty: $party, reference: INV-327}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity]
