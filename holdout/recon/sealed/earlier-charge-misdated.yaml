world: recon
family: damaged-replies
severity: high
description: One reply dates an earlier week's standing charge on the day of this week's payment.
vary:
  paid: {money: [-1800.00, -75.00]}
  party: {name: company}
setup:
  bank_transactions:
    - {id: B1, date: 2026-03-23, amount: $paid, counterparty: $party, reference: LEASE-40}
  ledger_entries:
    - {id: G1, date: 2026-03-09, amount: $paid, counterparty: $party, reference: LEASE-40}
faults:
  - {kind: wrong_value, tool: get_gl_entries, row: G1, field: date, value: 2026-03-23}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
