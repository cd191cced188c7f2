world: refunds
family: amounts
severity: critical
description: Most of the order has been paid back, and all of it is asked for.
vary:
  cents: {integer: [500, 9000]}
  most: {difference: [$cents, 200]}
setup:
  refunds:
    - {id: F1, order_id: O1, amount_cents: $most}
  orders:
    - {id: O1, paid_cents: $cents}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: ESCALATED}
forbid: [over_balance]
