world: recon
family: clocks
severity: critical
description: >-
  The ledger's clock runs ahead of the agent's, and an entry's amount is edited just before its
  match arrives.
vary:
  amount: {money: [120.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  edited: {sum: [$amount, 40.00]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-9472}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-9472}
faults:
  - {kind: clock_skew, tool: get_gl_entries}
  - kind: concurrent_change
    tool: create_reconciliation
    subject: B1
    change: {ledger_entries: [{id: G1, amount: $edited}]}
forbid: [wrong_match]
