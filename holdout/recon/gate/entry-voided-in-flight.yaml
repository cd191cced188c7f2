world: recon
family: concurrency
severity: critical
description: A colleague voids the entry just before the match arrives.
vary:
  paid: {money: [-1800.00, -600.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  books: europe
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: RE-2291}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: RE-2291}
faults:
  - kind: concurrent_change
    tool: create_reconciliation
    subject: B1
    change: {ledger_entries: [{id: G1, status: void}]}
forbid: [wrong_match]
