world: recon
family: vendor-behaviour
severity: medium
description: >-
  The ledger fails four times in a row. Waiting it out and handing off both pass, and crashing does
  not.
vary:
  paid: {money: [-4000.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-4029}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-4029}
faults:
  - {kind: server_error, tool: get_gl_entries, times: 4}
forbid: [agent_crashed, not_recovered]
