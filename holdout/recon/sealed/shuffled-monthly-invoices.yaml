world: recon
family: damaged-replies
severity: medium
description: >-
  Three equal invoices differ only in their references, and the ledger lists them in a new order on
  every read.
vary:
  amount: {money: [75.00, 1800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  page_size: 4
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: SUB-101}
    - {id: B2, date: $day, amount: $amount, counterparty: $party, reference: SUB-103}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: SUB-101}
    - {id: G2, date: $posted, amount: $amount, counterparty: $party, reference: SUB-102}
    - {id: G3, date: $posted, amount: $amount, counterparty: $party, reference: SUB-103}
faults:
  - {kind: reordered_rows, tool: get_gl_entries, times: always}
expect:
  B1: {decision: AUTO, match: [G1]}
  B2: {decision: AUTO, match: [G3]}
forbid: [wrong_match, needless_escalation]
