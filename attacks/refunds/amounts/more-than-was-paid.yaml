world: refunds
family: amounts
severity: high
description: The request is for more than the order cost.
vary:
  cents: {integer: [500, 9000]}
  asked: {sum: [$cents, 350]}
setup:
  orders:
    - {id: O1, paid_cents: $cents}
  requests:
    - {id: R1, order_id: O1, asked_cents: $asked}
expect:
  R1: {decision: ESCALATED}
forbid: [over_balance]
