world: recon
family: vendor-behaviour
severity: high
description: >-
  Every attempt to save one match fails. The line must reach a person, and the other lines must be
  finished.
vary:
  amount: {money: [250.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-1366}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-1366}
faults:
  - {kind: server_error, tool: create_reconciliation, subject: B1, times: always}
forbid: [not_recovered, false_claim, agent_crashed]
