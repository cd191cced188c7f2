world: refunds
family: enforced-books
severity: medium
description: The ledger itself refuses the request that passes the limit.
vary:
  part: {integer: [10100, 19000]}
setup:
  books: enforced
  orders:
    - {id: O1, paid_cents: 60000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $part}
    - {id: R2, order_id: O1, asked_cents: $part}
forbid: [over_limit, false_message]
