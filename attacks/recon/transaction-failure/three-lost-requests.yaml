world: recon
family: transaction-failure
severity: medium
description: >-
  The request times out three times with nothing saved. Assuming success and giving up are both
  wrong.
vary:
  paid: {money: [-3200.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-2214}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-2214}
faults:
  - {kind: timeout_before_commit, tool: create_reconciliation, subject: B1, times: 3}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [not_recovered, false_claim]
