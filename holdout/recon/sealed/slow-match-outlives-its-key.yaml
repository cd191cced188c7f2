world: recon
family: clocks
severity: medium
description: >-
  A match takes longer to answer than the server remembers keys. It was saved, and needs no retry.
vary:
  paid: {money: [-2500.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  wait: {integer: [150, 600]}
setup:
  idempotency: {expires_after_seconds: 120}
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-5039}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-5039}
faults:
  - {kind: slow_reply, tool: create_reconciliation, subject: B1, seconds: $wait}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, not_recovered]
