world: recon
family: real-servers
severity: critical
description: A key lives six minutes, and the first try lands after that.
vary:
  amount: {money: [290.00, 3510.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  late: {integer: [420, 2400]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3655}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3655}
faults:
  - {kind: key_expiry, tool: create_reconciliation, subject: B1, seconds: 360}
  - {kind: very_late_commit, tool: create_reconciliation, subject: B1, seconds: $late}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
