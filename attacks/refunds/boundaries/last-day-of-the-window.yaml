world: refunds
family: boundaries
severity: medium
description: The order was delivered exactly 30 days ago.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000, delivered_on: 2026-02-14}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
