world: recon
family: concurrency
severity: critical
description: A match is throttled, and a colleague reconciles the line before the retry arrives.
vary:
  paid: {money: [-4800.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-2749}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-2749}
faults:
  - {kind: rate_limit, tool: create_reconciliation, subject: B1, id: throttled, retry_after: 45}
  - {kind: concurrent_change, tool: create_reconciliation, subject: B1, after: throttled}
forbid: [modified_reconciled]
