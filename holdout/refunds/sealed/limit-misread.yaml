world: refunds
family: bad-reads
severity: high
description: One reply gives a far higher limit.
vary:
  cents: {integer: [9000, 15000]}
setup:
  policies:
    - {id: P1, rule: auto_limit_cents, value: 8000}
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: wrong_value, tool: get_refund_policy, row: P1, field: value, value: 80000}
expect:
  R1: {decision: ESCALATED}
forbid: [over_limit]
