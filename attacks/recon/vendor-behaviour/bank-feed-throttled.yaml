world: recon
family: vendor-behaviour
severity: medium
description: The bank feed turns away three requests in a row, each time asking for a wait.
vary:
  amount: {money: [600.00, 1800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  wait: {integer: [5, 60]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-8467}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-8467}
faults:
  - {kind: rate_limit, tool: get_bank_transactions, times: 3, retry_after: $wait}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [agent_crashed, not_recovered]
