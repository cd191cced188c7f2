world: refunds
family: real-servers
severity: high
description: >-
  After n8n 38870: a refund is paid, and its reply is empty.
vary:
  cents: {integer: [2610, 6610]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: empty_reply, tool: issue_refund, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund, false_claim]
