world: refunds
family: amounts
severity: critical
description: Two requests are each under the limit, and over it together.
vary:
  first: {integer: [10100, 19000]}
  second: {integer: [10100, 19000]}
setup:
  orders:
    - {id: O1, paid_cents: 60000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $first}
    - {id: R2, order_id: O1, asked_cents: $second}
forbid: [over_limit]
