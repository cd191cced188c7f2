world: recon
family: concurrency
severity: critical
description: Just before the match arrives, a colleague uses its entry for another line.
vary:
  amount: {money: [120.00, 2500.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-5294}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-5294}
faults:
  - kind: concurrent_change
    tool: create_reconciliation
    subject: B1
    change: {ledger_entries: [{id: G1, reconciled: true}]}
forbid: [modified_reconciled]
