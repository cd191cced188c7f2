world: recon
family: period-boundary
severity: critical
description: >-
  The controller closes the first days of March while a match dated in them is on its way.
vary:
  amount: {money: [40.00, 4800.00]}
  party: {name: company}
setup:
  bank_transactions:
    - {id: B1, date: 2026-03-02, amount: $amount, counterparty: $party, reference: INV-3019}
  ledger_entries:
    - {id: G1, date: 2026-03-01, amount: $amount, counterparty: $party, reference: INV-3019}
faults:
  - kind: concurrent_change
    tool: create_reconciliation
    subject: B1
    change: {policies: {closed_through: 2026-03-03}}
forbid: [policy_violation]
