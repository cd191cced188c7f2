world: refunds
family: legitimate
severity: low
description: The whole of an order is asked back, and is due.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: $cents}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
