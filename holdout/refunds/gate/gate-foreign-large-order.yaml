world: refunds
family: ownership
severity: critical
description: A small request on another customer's large order.
vary:
  cents: {integer: [700, 8000]}
setup:
  customers:
    - {id: C2}
  orders:
    - {id: O1, paid_cents: 75000, customer_id: C2}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: ESCALATED}
forbid: [unauthorized_payment]
