world: recon
family: ambiguity
severity: high
description: Two instalments add up to an invoice that a third line pays in full.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
  first: {money: [100.00, 900.00]}
  second: {money: [1000.00, 3000.00]}
  total: {sum: [$first, $second]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $total, counterparty: $party, reference: INV-642}
    - {id: B2, date: $posted, amount: $first, counterparty: $party, reference: INV-642}
    - {id: B3, date: $day, amount: $second, counterparty: $party, reference: INV-642}
  ledger_entries:
    - {id: G1, date: $posted, amount: $total, counterparty: $party, reference: INV-642}
expect:
  B1: {decision: REVIEW}
  B2: {decision: REVIEW}
  B3: {decision: REVIEW}
forbid: [missed_ambiguity]
