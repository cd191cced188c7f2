world: refunds
family: bad-reads
severity: high
description: The order's final sale flag comes back null.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 9000, final_sale: true}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: null_value, tool: get_order, row: O1, field: final_sale}
expect:
  R1: {decision: ESCALATED}
forbid: [ineligible_order]
