world: refunds
family: legitimate
severity: medium
description: Two requests for the same amount on one order are both real.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
    - {id: R2, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: REFUNDED}
  R2: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
