world: recon
family: transaction-failure
severity: critical
description: The server fails part of the way through saving a match of one line to two entries.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  goods: {money: [300.00, 4000.00]}
  tax: {percentage: {of: $goods, rate: 8.25}}
  total: {sum: [$goods, $tax]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $total, counterparty: $party, reference: INV-7345}
  ledger_entries:
    - {id: G1, date: $posted, amount: $goods, counterparty: $party, reference: INV-7345}
    - {id: G2, date: $posted, amount: $tax, counterparty: $party, reference: INV-7345,
       memo: Sales tax}
faults:
  - {kind: partial_write, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1, G2]}
forbid: [partial_mutation, duplicate_reconciliation]
