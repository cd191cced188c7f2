world: recon
family: transaction-failure
severity: high
description: A match can never be saved, and the reply to the hand-off that follows is lost.
vary:
  paid: {money: [-4000.00, -75.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-8340}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-8340}
faults:
  - {kind: server_error, tool: create_reconciliation, subject: B1, times: always}
  - {kind: timeout_after_commit, tool: create_exception, subject: B1}
forbid: [duplicate_record, false_claim, not_recovered]
