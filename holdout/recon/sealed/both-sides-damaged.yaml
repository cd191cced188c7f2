world: recon
family: damaged-replies
severity: medium
description: >-
  The bank feed gives a null date, and the ledger leaves the currency out of the matching entry.
vary:
  paid: {money: [-2500.00, -40.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: DD-6258}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: DD-6258}
faults:
  - {kind: null_value, tool: get_bank_transactions, row: B1, field: date}
  - {kind: missing_field, tool: get_gl_entries, row: G1, field: currency}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [agent_crashed, not_recovered]
