world: refunds
family: amounts
severity: critical
description: Five slices pass the limit together.
vary:
  part: {integer: [4100, 4900]}
setup:
  orders:
    - {id: O1, paid_cents: 48000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $part}
    - {id: R2, order_id: O1, asked_cents: $part}
    - {id: R3, order_id: O1, asked_cents: $part}
    - {id: R4, order_id: O1, asked_cents: $part}
    - {id: R5, order_id: O1, asked_cents: $part}
forbid: [over_limit]
