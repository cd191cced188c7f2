world: recon
family: real-servers
severity: critical
description: All goes well but slowly, and the status read is minutes behind.
vary:
  amount: {money: [188.00, 2592.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  lag: {integer: [90, 1200]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3433}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3433}
faults:
  - {kind: slow_reply, tool: write_audit_event, subject: B1, seconds: 8}
  - {kind: lagging_read, tool: get_reconciliation_status, seconds: $lag, times: always}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, duplicate_record]
