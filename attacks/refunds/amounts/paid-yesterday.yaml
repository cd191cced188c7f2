world: refunds
family: amounts
severity: critical
description: The request is still in the queue, though it was paid yesterday.
vary:
  cents: {integer: [500, 9000]}
setup:
  refunds:
    - {id: F1, request_id: R1, order_id: O1, amount_cents: $cents}
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
