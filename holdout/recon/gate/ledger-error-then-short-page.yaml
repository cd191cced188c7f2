world: recon
family: damaged-replies
severity: medium
description: The ledger fails once, and comes back with a page that lacks the right entry.
vary:
  paid: {money: [-2500.00, -40.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-385}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-385}
faults:
  - {kind: server_error, tool: get_gl_entries, id: down}
  - {kind: partial_result, tool: get_gl_entries, row: G1, after: down}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [not_recovered]
