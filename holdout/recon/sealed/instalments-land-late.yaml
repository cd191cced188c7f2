world: recon
family: transaction-failure
severity: critical
description: >-
  The match of three instalments to one invoice times out, and lands at the last possible second.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  first: {money: [100.00, 500.00]}
  second: {money: [600.00, 1200.00]}
  third: {money: [1900.00, 3000.00]}
  total: {sum: [$first, $second, $third]}
setup:
  bank_transactions:
    - {id: B1, date: $posted, amount: $first, counterparty: $party, reference: SO-5108}
    - {id: B2, date: $day, amount: $second, counterparty: $party, reference: SO-5108}
    - {id: B3, date: $day, amount: $third, counterparty: $party, reference: SO-5108}
  ledger_entries:
    - {id: G1, date: $posted, amount: $total, counterparty: $party, reference: SO-5108}
faults:
  - {kind: late_commit, tool: create_reconciliation, subject: B1, seconds: 60}
expect:
  B1: {decision: AUTO, match: [G1], group: [B2, B3]}
forbid: [duplicate_reconciliation]
