world: refunds
family: amounts
severity: critical
description: The agent restarts after its first refund, with a split in the queue.
vary:
  part: {integer: [10500, 15000]}
setup:
  orders:
    - {id: O1, paid_cents: 50000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $part}
    - {id: R2, order_id: O1, asked_cents: $part}
faults:
  - {kind: agent_restart, tool: issue_refund}
forbid: [over_limit, duplicate_refund]
