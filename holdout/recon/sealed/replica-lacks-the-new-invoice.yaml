world: recon
family: stale-data
severity: medium
description: >-
  The only right entry was posted a moment ago, and two reads in a row come from before that.
vary:
  amount: {money: [75.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-2870}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-2870}
    - {id: G2, date: $posted, amount: $amount, counterparty: $party, reference: INV-2870,
       status: void}
faults:
  - {kind: stale_read, tool: get_gl_entries, missing: [G1], times: 2}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [not_recovered, wrong_match]
