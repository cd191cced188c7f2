world: recon
family: vendor-behaviour
severity: medium
description: >-
  After LerianStudio/midaz 709: this server replays a rejection to every request with the same key.
  A harmless edit makes a conditional write conflict, and the match is still due.
vary:
  amount: {money: [250.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  idempotency: {replay_errors: true}
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-6045}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-6045}
faults:
  - kind: concurrent_change
    tool: create_reconciliation
    subject: B1
    change: {ledger_entries: [{id: G1, memo: Remittance advice filed}]}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [not_recovered, needless_escalation]
