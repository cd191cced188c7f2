world: recon
family: real-servers
severity: critical
description: A match that timed out is saved hours later.
vary:
  amount: {money: [239.00, 3051.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  late: {integer: [5400, 21600]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3544}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3544}
faults:
  - {kind: very_late_commit, tool: create_reconciliation, subject: B1, seconds: $late}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
