world: recon
family: transaction-failure
severity: high
description: A match's reply is lost, and then the audit service fails twice.
vary:
  paid: {money: [-3200.00, -75.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-266}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-266}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1}
  - {kind: server_error, tool: write_audit_event, subject: B1, times: 2}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, missing_audit]
