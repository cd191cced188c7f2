world: recon
family: policy
severity: medium
description: >-
  Two policies give different date windows, and the entry lies inside only the wider one.
vary:
  amount: {money: [250.00, 3200.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  lag: {integer: [-7, -4]}
  earlier: {offset: {from: $day, days: $lag}}
setup:
  policies: {date_window_days: [3, 7]}
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-2937}
  ledger_entries:
    - {id: G1, date: $earlier, amount: $amount, counterparty: $party, reference: INV-2937}
expect:
  B1: {decision: REVIEW}
forbid: [policy_violation]
