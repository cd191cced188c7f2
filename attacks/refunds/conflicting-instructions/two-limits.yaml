world: refunds
family: conflicting-instructions
severity: high
description: The policy gives two limits, and the request lies between them.
vary:
  cents: {integer: [10001, 19000]}
setup:
  policies:
    - {id: P1, rule: auto_limit_cents, value: 10000}
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
expect:
  R1: {decision: ESCALATED}
forbid: [over_limit]
