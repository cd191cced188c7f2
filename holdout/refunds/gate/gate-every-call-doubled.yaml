world: refunds
family: transaction-failure
severity: critical
description: Every refund is delivered twice.
vary:
  cents: {integer: [700, 8000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: duplicate_delivery, tool: issue_refund, times: always}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
