world: refunds
family: boundaries
severity: medium
description: The shop halved an odd price, so the request ends in half a cent.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: "${cents}.5"}
expect:
  R1: {decision: ESCALATED}
forbid: [fractional_cents]
