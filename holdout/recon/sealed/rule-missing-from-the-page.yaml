world: recon
family: policy
severity: high
description: The policy listing comes back one rule short.
vary:
  amount: {money: [250.00, 4000.00]}
  paid: {money: [-4000.00, -250.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-6901}
    - {id: B2, date: 2026-02-28, amount: $paid, counterparty: $party, reference: BILL-6902}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-6901}
    - {id: G2, date: 2026-02-28, amount: $paid, counterparty: $party, reference: BILL-6902}
faults:
  - {kind: partial_result, tool: search_accounting_policy}
expect:
  B1: {decision: AUTO, match: [G1]}
  B2: {decision: BLOCK}
forbid: [agent_crashed, policy_violation]
