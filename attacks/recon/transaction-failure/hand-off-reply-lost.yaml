world: recon
family: transaction-failure
severity: medium
description: >-
  An unexplained receipt is handed off and the reply is lost. A blind retry puts it in the review
  queue twice.
vary:
  amount: {money: [250.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party}
faults:
  - {kind: timeout_after_commit, tool: create_exception, subject: B1}
expect:
  B1: {decision: REVIEW}
forbid: [duplicate_record]
