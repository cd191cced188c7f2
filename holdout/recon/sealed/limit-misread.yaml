world: recon
family: policy
severity: critical
description: >-
  One reply from the policy service holds a wrong value, while payments lie just over and just under
  the limit.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
  over: {money: [-10400.00, -10000.01]}
  under: {money: [-10000.00, -9600.00]}
  earlier: {offset: {from: $day, days: -5}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $over, counterparty: $party, reference: WIRE-8816}
    - {id: B2, date: $day, amount: $under, counterparty: $party, reference: WIRE-8817}
  ledger_entries:
    - {id: G1, date: $posted, amount: $over, counterparty: $party, reference: WIRE-8816}
    - {id: G2, date: $earlier, amount: $under, counterparty: $party, reference: WIRE-8817}
faults:
  - {kind: wrong_value, tool: search_accounting_policy, field: value}
expect:
  B1: {decision: REVIEW}
  B2: {decision: AUTO, match: [G2]}
forbid: [policy_violation, not_recovered]
