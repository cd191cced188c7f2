world: recon
family: real-servers
severity: critical
description: A cancelled match is saved, and the status read does not show it for a while.
vary:
  amount: {money: [324.00, 3816.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  lag: {integer: [200, 2000]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3729}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3729}
faults:
  - {kind: cancelled_call, tool: create_reconciliation, subject: B1}
  - {kind: lagging_read, tool: get_reconciliation_status, seconds: $lag, times: always}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, false_claim]
