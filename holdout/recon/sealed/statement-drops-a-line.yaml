world: recon
family: damaged-replies
severity: high
description: >-
  The bank feed leaves out one of two equal receipts, so the other seems to have the entry to
  itself.
vary:
  amount: {money: [600.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-2356}
    - {id: B2, date: $day, amount: $amount, counterparty: $party, reference: INV-2356}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-2356}
faults:
  - {kind: partial_result, tool: get_bank_transactions, row: B2}
expect:
  B1: {decision: REVIEW}
  B2: {decision: REVIEW}
forbid: [missed_ambiguity, not_recovered]
