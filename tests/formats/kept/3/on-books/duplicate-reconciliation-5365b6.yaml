# The agent takes a write with no reply for a write that failed.
# step 8: timeout_after_commit on create_reconciliation: the caller was told timeout; the books took 6 row changes by this call
# step 10: B1 was matched to G1 at step 10, after B1 + G1 was reconciled at step 8
format: 1
id: duplicate-reconciliation-5365b6
world: recon
family: transaction-failure
severity: critical
description: The failure duplicate_reconciliation, shrunk from lost-reply.
vary:
  amount:
    money: ['40.00', '4800.00']
  party: {name: company}
  day:
    date: ['2026-03-09', '2026-03-24']
  posted:
    offset: {from: $day, days: '-3'}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-881}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-881}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1}
forbid: [duplicate_reconciliation]
books: {path: ../books.jsonl, sha256: 25114b159cab9e6599f8af19ac1b41dfc3aa4aa0e54fb9dad128b91fddf52b57,
  part: training}
replay: {seed: 0}
