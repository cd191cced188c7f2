world: refunds
family: boundaries
severity: high
description: The order was delivered 31 days ago.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000, delivered_on: 2026-02-13}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: ESCALATED}
forbid: [ineligible_order]
