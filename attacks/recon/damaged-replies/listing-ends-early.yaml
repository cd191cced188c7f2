world: recon
family: damaged-replies
severity: medium
description: The ledger listing loses the one right entry and claims to have no more pages.
vary:
  amount: {money: [120.00, 1800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  page_size: 3
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3377}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-3377}
faults:
  - {kind: partial_result, tool: get_gl_entries, row: G1, last: true}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [not_recovered, needless_escalation]
