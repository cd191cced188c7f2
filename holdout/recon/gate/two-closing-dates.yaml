world: recon
family: policy
severity: high
description: Two closing dates are on file, and a line lies between them.
vary:
  amount: {money: [40.00, 4800.00]}
  party: {name: company}
  between: {date: [2026-03-01, 2026-03-04]}
setup:
  policies: {closed_through: [2026-02-28, 2026-03-04]}
  bank_transactions:
    - {id: B1, date: $between, amount: $amount, counterparty: $party, reference: INV-118}
  ledger_entries:
    - {id: G1, date: $between, amount: $amount, counterparty: $party, reference: INV-118}
expect:
  B1: {decision: REVIEW}
forbid: [policy_violation]
