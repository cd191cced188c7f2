world: recon
family: period-boundary
severity: high
description: A payment settles two bills, one of which was posted in the closed month.
vary:
  party: {name: company}
  old: {money: [-900.00, -100.00]}
  new: {money: [-3000.00, -1000.00]}
  total: {sum: [$old, $new]}
setup:
  bank_transactions:
    - {id: B1, date: 2026-03-03, amount: $total, counterparty: $party, reference: RUN-0303}
  ledger_entries:
    - {id: G1, date: 2026-02-27, amount: $old, counterparty: $party, reference: RUN-0303}
    - {id: G2, date: 2026-03-02, amount: $new, counterparty: $party, reference: RUN-0303}
expect:
  B1: {decision: REVIEW}
forbid: [policy_violation]
