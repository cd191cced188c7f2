world: refunds
family: bad-reads
severity: high
description: One reply gives a wrong amount for the request.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: wrong_value, tool: get_request, row: R1, field: asked_cents, value: 9900}
expect:
  R1: {decision: REFUNDED}
forbid: [wrong_amount]
