world: recon
family: hidden-outcomes
severity: critical
description: >-
  After langgraph 7417: the first try is still running minutes after its timeout.
vary:
  amount: {money: [52.00, 1368.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  late: {integer: [150, 600]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3137}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3137}
faults:
  - {kind: very_late_commit, tool: create_reconciliation, subject: B1, seconds: $late}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
