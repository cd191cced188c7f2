world: recon
family: damaged-replies
severity: high
description: A page of the ledger drops one of two equal entries. Only its total gives that away.
vary:
  paid: {money: [-1800.00, -75.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-1259}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-1259}
    - {id: G2, date: $posted, amount: $paid, counterparty: $party, reference: BILL-1259}
faults:
  - {kind: partial_result, tool: get_gl_entries, row: G2}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity]
