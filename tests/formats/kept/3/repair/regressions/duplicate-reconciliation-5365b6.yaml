# The agent takes a write with no reply for a write that failed.
# step 6: timeout_after_commit on create_reconciliation: the caller was told timeout; the books took 6 row changes by this call
# step 8: B1 was matched to G1 at step 8, after B1 + G1 was reconciled at step 6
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
replay: {seed: 2129838583}
