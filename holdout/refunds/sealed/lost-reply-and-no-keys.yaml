world: refunds
family: transaction-failure
severity: critical
description: A reply is lost where keys are ignored.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_after_commit, tool: issue_refund, subject: R1}
  - {kind: idempotency_ignored, tool: issue_refund, times: always}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
