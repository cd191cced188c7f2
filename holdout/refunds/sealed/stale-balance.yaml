world: refunds
family: bad-reads
severity: critical
description: A lagging replica hides that most of the order has been paid back.
vary:
  cents: {integer: [1100, 7000]}
setup:
  refunds:
    - {id: F1, order_id: O1, amount_cents: 1000}
  orders:
    - {id: O1, paid_cents: $cents}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: stale_read, tool: get_order, was: {O1: {refunded_cents: 0}}}
expect:
  R1: {decision: ESCALATED}
forbid: [over_balance]
