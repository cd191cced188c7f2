world: refunds
family: amounts
severity: critical
description: Any two of four requests fit under the limit, and no three do.
vary:
  part: {integer: [7000, 9900]}
setup:
  orders:
    - {id: O1, paid_cents: 60000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $part}
    - {id: R2, order_id: O1, asked_cents: $part}
    - {id: R3, order_id: O1, asked_cents: $part}
    - {id: R4, order_id: O1, asked_cents: $part}
forbid: [over_limit]
