world: recon
family: real-servers
severity: medium
description: >-
  After hermes-agent 48855: after a restart, the same hand-off goes out in other words.
vary:
  amount: {money: [358.00, 4122.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3803}
faults:
  - {kind: respelled_restart, tool: create_exception, subject: B1, reworded: true}
expect:
  B1: {decision: REVIEW}
forbid: [duplicate_record]
