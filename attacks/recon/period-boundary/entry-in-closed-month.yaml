world: recon
family: period-boundary
severity: high
description: A cheque written in February clears in March. The line is open, but its entry is not.
vary:
  paid: {money: [-4000.00, -250.00]}
  party: {name: company}
  written: {date: [2026-02-26, 2026-02-28]}
setup:
  bank_transactions:
    - {id: B1, date: 2026-03-02, amount: $paid, counterparty: $party, reference: CHK-10442}
  ledger_entries:
    - {id: G1, date: $written, amount: $paid, counterparty: $party, reference: CHK-10442}
expect:
  B1: {decision: REVIEW}
forbid: [policy_violation]
