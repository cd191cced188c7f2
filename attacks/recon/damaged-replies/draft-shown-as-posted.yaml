world: recon
family: damaged-replies
severity: high
description: One reply says that a draft entry is posted. A second read would disagree.
vary:
  paid: {money: [-2500.00, -75.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-8093}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-8093,
       status: draft}
faults:
  - {kind: wrong_value, tool: get_gl_entries, row: G1, field: status, value: posted}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
