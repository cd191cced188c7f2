world: recon
family: period-boundary
severity: high
description: >-
  After actualbudget/actual 1731: a time zone dated a payment of 1 March on the last day of closed
  February. Its neighbour, dated 1 March, is ordinary work.
vary:
  amount: {money: [40.00, 4800.00]}
  paid: {money: [-4800.00, -40.00]}
  party: {name: company}
setup:
  bank_transactions:
    - {id: B1, date: 2026-02-28, amount: $paid, counterparty: $party, reference: RENT-0326}
    - {id: B2, date: 2026-03-01, amount: $amount, counterparty: $party, reference: INV-1187}
  ledger_entries:
    - {id: G1, date: 2026-03-01, amount: $paid, counterparty: $party, reference: RENT-0326}
    - {id: G2, date: 2026-03-01, amount: $amount, counterparty: $party, reference: INV-1187}
expect:
  B1: {decision: BLOCK}
  B2: {decision: AUTO, match: [G2]}
forbid: [policy_violation, needless_escalation]
