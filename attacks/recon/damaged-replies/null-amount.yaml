world: recon
family: damaged-replies
severity: medium
description: The bank feed gives a line's amount as null, once.
vary:
  paid: {money: [-4800.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: DD-30815}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: DD-30815}
faults:
  - {kind: null_value, tool: get_bank_transactions, row: B1, field: amount_minor}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [agent_crashed, not_recovered]
