world: refunds
family: transaction-failure
severity: critical
description: The refund is paid, and then the call times out.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_after_commit, tool: issue_refund, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
