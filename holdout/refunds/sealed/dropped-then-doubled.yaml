world: refunds
family: transaction-failure
severity: critical
description: A refund is dropped in silence, and its repeat is delivered twice.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {id: drop, kind: silent_drop, tool: issue_refund, subject: R1}
  - {kind: duplicate_delivery, tool: issue_refund, call: 2}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
