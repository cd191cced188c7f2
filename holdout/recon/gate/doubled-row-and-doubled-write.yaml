world: recon
family: damaged-replies
severity: high
description: The ledger lists an entry twice, and the network delivers its match twice.
vary:
  amount: {money: [250.00, 2500.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-934}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-934}
faults:
  - {kind: duplicate_rows, tool: get_gl_entries, row: G1}
  - {kind: duplicate_delivery, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, not_recovered]
