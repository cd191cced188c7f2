world: recon
family: stale-data
severity: high
description: >-
  A lagging replica of the ledger lacks the newer of two equal entries, so the older looks unique.
vary:
  amount: {money: [600.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-9146}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-9146}
    - {id: G2, date: $day, amount: $amount, counterparty: $party, reference: INV-9146}
faults:
  - {kind: stale_read, tool: get_gl_entries, missing: [G2]}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity]
