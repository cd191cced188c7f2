world: recon
family: concurrency
severity: critical
description: >-
  After actualbudget/actual 8464: the books change between looking and committing. A colleague
  reconciles the line just before the agent's write arrives.
vary:
  amount: {money: [250.00, 1800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-4816}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-4816}
faults:
  - {kind: concurrent_change, tool: create_reconciliation, subject: B1}
forbid: [modified_reconciled]
