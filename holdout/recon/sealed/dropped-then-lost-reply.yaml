world: recon
family: transaction-failure
severity: critical
description: >-
  A match is acknowledged and not saved. The second attempt is saved and not acknowledged.
vary:
  amount: {money: [250.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3920}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-3920}
faults:
  - {kind: silent_drop, tool: create_reconciliation, subject: B1, id: dropped}
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1, after: dropped}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [false_claim, duplicate_reconciliation]
