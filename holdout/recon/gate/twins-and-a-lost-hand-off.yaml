world: recon
family: ambiguity
severity: medium
description: Two entries fit a line, and the reply to its hand-off is lost.
vary:
  paid: {money: [-4000.00, -250.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-701}
    - {id: G2, date: $posted, amount: $paid, counterparty: $party, reference: BILL-702}
faults:
  - {kind: timeout_after_commit, tool: create_exception, subject: B1}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity, duplicate_record]
