world: recon
family: vendor-behaviour
severity: critical
description: >-
  A reply is lost, and the retry is told to wait for longer than this server remembers keys.
vary:
  paid: {money: [-4000.00, -40.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  idempotency: {expires_after_seconds: 300}
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-5872}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-5872}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1, id: lost}
  - {kind: rate_limit, tool: create_reconciliation, subject: B1, after: lost, retry_after: 600}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
