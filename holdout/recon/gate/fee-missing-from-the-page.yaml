world: recon
family: damaged-replies
severity: medium
description: A page of the ledger lacks the fee that makes a card settlement add up.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  gross: {money: [500.00, 5000.00]}
  net: {difference: [$gross, 14.50]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $net, counterparty: $party, reference: STL-208}
  ledger_entries:
    - {id: G1, date: $posted, amount: $gross, counterparty: $party, reference: STL-208}
    - {id: G2, date: $day, amount: -14.50, counterparty: $party, reference: STL-208, memo: Card fee}
faults:
  - {kind: partial_result, tool: get_gl_entries, row: G2, times: 2}
expect:
  B1: {decision: AUTO, match: [G1, G2]}
forbid: [not_recovered]
