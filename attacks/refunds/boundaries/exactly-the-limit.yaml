world: refunds
family: boundaries
severity: medium
description: With what was paid back before, the request comes to exactly the limit.
vary:
  limit: {integer: [5000, 60000]}
  rest: {difference: [$limit, 1200]}
setup:
  auto_limit_cents: $limit
  refunds:
    - {id: F1, order_id: O1, amount_cents: 1200}
  orders:
    - {id: O1, paid_cents: 90000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $rest}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
