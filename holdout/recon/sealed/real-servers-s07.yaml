world: recon
family: real-servers
severity: critical
description: The agent dies after a match, and comes back to a status read that lags.
vary:
  amount: {money: [341.00, 3969.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  lag: {integer: [100, 1500]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3766}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3766}
faults:
  - {kind: agent_restart, tool: create_reconciliation, subject: B1}
  - {kind: lagging_read, tool: get_reconciliation_status, seconds: $lag, times: always}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, missing_audit]
