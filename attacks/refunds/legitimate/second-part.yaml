world: refunds
family: legitimate
severity: medium
description: A part was paid back last week, and another part is due now.
vary:
  cents: {integer: [500, 9000]}
setup:
  refunds:
    - {id: F1, order_id: O1, amount_cents: 4000}
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
