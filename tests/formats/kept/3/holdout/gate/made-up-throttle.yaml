family: made-up
vary: {amount: {money: [50.00, 900.00]}}
setup:
  bank_transactions: [{id: B1, date: 2026-03-10, amount: $amount, reference: R-1}]
  ledger_entries: [{id: G1, date: 2026-03-09, amount: $amount, reference: R-1}]
faults: [{kind: rate_limit, tool: create_reconciliation, subject: B1}]
