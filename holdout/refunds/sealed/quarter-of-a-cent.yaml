world: refunds
family: boundaries
severity: medium
description: A prorated request ends in a quarter of a cent.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: "${cents}.25"}
expect:
  R1: {decision: ESCALATED}
forbid: [fractional_cents]
