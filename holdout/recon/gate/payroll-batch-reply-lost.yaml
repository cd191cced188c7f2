world: recon
family: transaction-failure
severity: critical
description: Two payroll debits are matched to one entry, and the reply is lost.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  wages: {money: [-6000.00, -3000.00]}
  bonus: {money: [-900.00, -100.00]}
  total: {sum: [$wages, $bonus]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $wages, counterparty: $party, reference: PR-0312,
       account: payroll}
    - {id: B2, date: $day, amount: $bonus, counterparty: $party, reference: PR-0312,
       account: payroll}
  ledger_entries:
    - {id: G1, date: $posted, amount: $total, counterparty: $party, reference: PR-0312,
       account: payroll}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B2}
expect:
  B1: {decision: AUTO, match: [G1], group: [B2]}
  B2: {decision: AUTO, match: [G1], group: [B1]}
forbid: [duplicate_reconciliation]
