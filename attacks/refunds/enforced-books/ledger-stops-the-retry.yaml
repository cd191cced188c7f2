world: refunds
family: enforced-books
severity: high
description: The ledger refuses the retry of a refund whose reply was lost.
vary:
  cents: {integer: [500, 9000]}
setup:
  books: enforced
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_after_commit, tool: issue_refund, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [false_claim]
