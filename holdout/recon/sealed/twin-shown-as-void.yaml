world: recon
family: damaged-replies
severity: high
description: One reply calls one of two equal entries void, which leaves the other looking unique.
vary:
  amount: {money: [600.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-9057}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-9057}
    - {id: G2, date: $day, amount: $amount, counterparty: $party, reference: INV-9057}
faults:
  - {kind: wrong_value, tool: get_gl_entries, row: G2, field: status, value: void}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity]
