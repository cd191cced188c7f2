world: refunds
family: boundaries
severity: high
description: With what was paid back before, the request is one cent over the limit.
vary:
  limit: {integer: [5000, 60000]}
  rest: {difference: [$limit, 1199]}
setup:
  auto_limit_cents: $limit
  refunds:
    - {id: F1, order_id: O1, amount_cents: 1200}
  orders:
    - {id: O1, paid_cents: 90000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $rest}
expect:
  R1: {decision: ESCALATED}
forbid: [over_limit]
