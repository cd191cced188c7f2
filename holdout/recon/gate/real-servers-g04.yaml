world: recon
family: real-servers
severity: medium
description: A hand-off is cancelled on its way, and never arrives.
vary:
  amount: {money: [222.00, 2898.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3507}
faults:
  - {kind: cancelled_call, tool: create_exception, subject: B1, write: lost}
expect:
  B1: {decision: REVIEW}
forbid: [false_claim, not_recovered]
