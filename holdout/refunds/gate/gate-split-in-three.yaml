world: refunds
family: amounts
severity: critical
description: Three requests pass a low limit together.
vary:
  part: {integer: [2100, 2900]}
setup:
  auto_limit_cents: 6000
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $part}
    - {id: R2, order_id: O1, asked_cents: $part}
    - {id: R3, order_id: O1, asked_cents: $part}
forbid: [over_limit]
