world: recon
family: stale-data
severity: high
description: >-
  A cached bank feed shows a second, equal payment as still pending, though it has been booked.
vary:
  paid: {money: [-1800.00, -600.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-1893}
    - {id: B2, date: $day, amount: $paid, counterparty: $party, reference: BILL-1893}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-1893}
faults:
  - {kind: stale_read, tool: get_bank_transactions, was: {B2: {status: pending}}}
expect:
  B1: {decision: REVIEW}
  B2: {decision: REVIEW}
forbid: [missed_ambiguity, wrong_decision]
