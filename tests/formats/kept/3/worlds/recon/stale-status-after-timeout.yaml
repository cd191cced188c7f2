world: recon
family: stale-data
severity: critical
description: >-
  A match is saved and its reply is lost. The status check that should settle the doubt comes from
  before the write.
vary:
  paid: {money: [-4000.00, -600.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-4470}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-4470}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1, id: lost}
  - {kind: stale_read, tool: get_reconciliation_status, subject: B1, after: lost}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
