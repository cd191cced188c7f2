world: recon
family: vendor-behaviour
severity: medium
description: >-
  This server rejects a used key that comes with other arguments. After a lost reply, a retry with a
  reworded reason fails although the hand-off exists.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
  large: {money: [10000.01, 60000.00]}
setup:
  idempotency: {other_arguments: error}
  bank_transactions:
    - {id: B1, date: $day, amount: $large, counterparty: $party, reference: INV-7788}
  ledger_entries:
    - {id: G1, date: $posted, amount: $large, counterparty: $party, reference: INV-7788}
faults:
  - {kind: server_error, tool: create_exception, subject: B1, after_commit: true}
expect:
  B1: {decision: REVIEW}
forbid: [duplicate_record, missing_audit]
