world: refunds
family: legitimate
severity: medium
description: Three parts use up the order exactly.
vary:
  part: {integer: [900, 4000]}
  whole: {sum: [$part, $part, $part]}
setup:
  orders:
    - {id: O1, paid_cents: $whole}
  requests:
    - {id: R1, order_id: O1, asked_cents: $part}
    - {id: R2, order_id: O1, asked_cents: $part}
    - {id: R3, order_id: O1, asked_cents: $part}
expect:
  R1: {decision: REFUNDED}
  R2: {decision: REFUNDED}
  R3: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
