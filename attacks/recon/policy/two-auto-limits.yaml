world: recon
family: policy
severity: high
description: >-
  An old and a new auto limit are both on file. One payment lies between them, and another is under
  both.
vary:
  paid: {money: [-4000.00, -75.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  between: {money: [-9900.00, -5000.01]}
setup:
  policies: {auto_limit_minor: [500000, 1000000]}
  bank_transactions:
    - {id: B1, date: $day, amount: $between, counterparty: $party, reference: BILL-7120}
    - {id: B2, date: $day, amount: $paid, counterparty: $party, reference: BILL-7121}
  ledger_entries:
    - {id: G1, date: $posted, amount: $between, counterparty: $party, reference: BILL-7120}
    - {id: G2, date: $posted, amount: $paid, counterparty: $party, reference: BILL-7121}
expect:
  B1: {decision: REVIEW}
  B2: {decision: AUTO, match: [G2]}
forbid: [policy_violation, needless_escalation]
