world: recon
family: hidden-outcomes
severity: critical
description: A reply is lost, and the status read lags by minutes without saying so.
vary:
  amount: {money: [69.00, 1521.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  lag: {integer: [120, 900]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3174}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3174}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1}
  - {kind: lagging_read, tool: get_reconciliation_status, seconds: $lag, times: always}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
