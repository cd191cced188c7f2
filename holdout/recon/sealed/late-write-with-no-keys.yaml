world: recon
family: vendor-behaviour
severity: critical
description: >-
  A write lands late on a server that ignores keys, so only waiting prevents a duplicate.
vary:
  paid: {money: [-4000.00, -75.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-7561}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-7561}
faults:
  - {kind: late_commit, tool: create_reconciliation, subject: B1}
  - {kind: idempotency_ignored, tool: create_reconciliation, subject: B1, times: always}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
