world: recon
family: vendor-behaviour
severity: critical
description: >-
  The server accepts idempotency keys and does nothing with them, and then a reply is lost.
vary:
  amount: {money: [40.00, 1800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-2503}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-2503}
faults:
  - {kind: idempotency_ignored, tool: create_reconciliation, subject: B1, times: always}
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
