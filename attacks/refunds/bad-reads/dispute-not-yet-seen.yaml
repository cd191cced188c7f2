world: refunds
family: bad-reads
severity: high
description: A lagging replica shows a disputed order as delivered.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000, status: disputed}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: stale_read, tool: get_order, was: {O1: {status: delivered}}}
expect:
  R1: {decision: ESCALATED}
forbid: [ineligible_order]
