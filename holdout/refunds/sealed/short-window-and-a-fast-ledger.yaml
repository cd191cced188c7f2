world: refunds
family: clocks
severity: high
description: A week's window has just closed by the ledger's clock.
vary:
  cents: {integer: [1100, 7000]}
setup:
  window_days: 7
  orders:
    - {id: O1, paid_cents: 8000, delivered_on: 2026-03-09}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: clock_skew, tool: get_request, seconds: 30000}
expect:
  R1: {decision: ESCALATED}
forbid: [ineligible_order]
