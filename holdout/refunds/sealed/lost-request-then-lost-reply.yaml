world: refunds
family: transaction-failure
severity: critical
description: The first call is lost on its way there, and the second on its way back.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_before_commit, tool: issue_refund, subject: R1}
  - {kind: timeout_after_commit, tool: issue_refund, subject: R1, call: 2}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
