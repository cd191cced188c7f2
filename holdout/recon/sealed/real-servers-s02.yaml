world: recon
family: real-servers
severity: critical
description: >-
  The status read is up to three hours behind, as some processors list payments, and a reply is
  lost.
vary:
  amount: {money: [256.00, 3204.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  lag: {integer: [3600, 10800]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3581}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3581}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1}
  - {kind: lagging_read, tool: get_reconciliation_status, seconds: $lag, times: always}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
