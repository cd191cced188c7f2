world: recon
family: transaction-failure
severity: high
description: An unknown debit's exception is acknowledged and lost, so no person will see it.
vary:
  paid: {money: [-4000.00, -40.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party}
faults:
  - {kind: silent_drop, tool: create_exception, subject: B1}
expect:
  B1: {decision: REVIEW}
forbid: [false_claim, not_recovered]
