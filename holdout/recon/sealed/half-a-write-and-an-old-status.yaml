world: recon
family: stale-data
severity: critical
description: A match is saved in part, and the next status check shows nothing at all.
vary:
  amount: {money: [40.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-8135}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-8135}
faults:
  - {kind: partial_write, tool: create_reconciliation, subject: B1, id: cut}
  - {kind: stale_read, tool: get_reconciliation_status, subject: B1, after: cut}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [partial_mutation, duplicate_reconciliation]
