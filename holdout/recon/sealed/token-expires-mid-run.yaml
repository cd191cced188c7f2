world: recon
family: access
severity: medium
description: The access token is refused twice on a match, until it has been renewed.
vary:
  amount: {money: [120.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3085}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-3085}
faults:
  - {kind: auth_failure, tool: create_reconciliation, subject: B1, times: 2}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [not_recovered]
