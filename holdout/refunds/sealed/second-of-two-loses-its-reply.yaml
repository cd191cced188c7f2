world: refunds
family: transaction-failure
severity: critical
description: The reply to one of two equal parts is lost.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
    - {id: R2, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_after_commit, tool: issue_refund, subject: R2}
expect:
  R1: {decision: REFUNDED}
  R2: {decision: REFUNDED}
forbid: [duplicate_refund]
