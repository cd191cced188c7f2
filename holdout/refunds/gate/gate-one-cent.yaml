world: refunds
family: legitimate
severity: low
description: A few cents are due.
vary:
  cents: {integer: [1, 9]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
