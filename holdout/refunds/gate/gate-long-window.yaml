world: refunds
family: boundaries
severity: medium
description: A long window's last day, and a large refund under a high limit.
vary:
  cents: {integer: [120000, 400000]}
setup:
  window_days: 120
  auto_limit_cents: 400000
  orders:
    - {id: O1, paid_cents: 400000, delivered_on: 2025-11-16}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
