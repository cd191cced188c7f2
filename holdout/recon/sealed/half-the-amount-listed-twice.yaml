world: recon
family: damaged-replies
severity: high
description: An entry for half of a receipt is listed twice, so the two rows seem to add up.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  half: {money: [100.00, 2400.00]}
  total: {sum: [$half, $half]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $total, counterparty: $party, reference: SO-6326}
  ledger_entries:
    - {id: G1, date: $posted, amount: $half, counterparty: $party, reference: SO-6326}
faults:
  - {kind: duplicate_rows, tool: get_gl_entries, row: G1}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match, not_recovered]
