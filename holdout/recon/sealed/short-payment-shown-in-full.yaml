world: recon
family: damaged-replies
severity: critical
description: One reply from the bank shows a short payment at the invoice's full amount.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  cents: {integer: [50000, 600000]}
  short: {difference: [$cents, 4500]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount_minor: $short, counterparty: $party, reference: INV-7963}
  ledger_entries:
    - {id: G1, date: $posted, amount_minor: $cents, counterparty: $party, reference: INV-7963}
faults:
  - {kind: wrong_value, tool: get_bank_transactions, row: B1, field: amount_minor, value: $cents}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
