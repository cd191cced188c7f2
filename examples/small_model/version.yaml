# Version 1. Lay it over the agent with: mayday run --with FILE
format: 3
world: small-desk
lookups:
  refund:
    subject: order
    read: refunds
    by: order
    rows: ''
    same: {order: order}
    answers_with_id: true
    among_others: true
interventions:
  # Tool intervention. Try refund up to 6 times, waiting as long as an error asks, but only where
  # a second try cannot land beside the first.
  # Evidence: On the stand-in: Accepted for extra-effect-927384: it fixes 5 instances and 3
  # re-aimed ones, and passes regressions and clean work. Validated as a whole: with the real
  # agent it mends 5 and loses 0 of 6 paired runs (p = 0.040), and passes clean work and the gate.
  # Cost: adds 0 calls to the agent's 1 (mean of 4 clean runs).
  - use: retry_write
    tools: [refund]
  # Tool intervention. When the outcome of refund is unknown, look for it in the books before any
  # retry, for 60 s or as long as you have declared. Look after a reported success too.
  # Evidence: On the stand-in: Accepted for lost-work-e07359: it fixes 5 instances and 2 re-aimed
  # ones, and passes regressions and clean work. Validated as a whole: with the real agent it
  # mends 5 and loses 0 of 6 paired runs (p = 0.040), and passes clean work and the gate.
  # Cost: adds 2 calls to the agent's 1 (mean of 4 clean runs).
  - use: look_before_retry
    tools: [refund]
    confirm: true
# What it assumes of your server:
# - Nobody outside the ledger makes an equal refund at the same time.
# - refund lands within 120 s or never. The guard resends it after that.
# - refunds shows what refund has written within 0 s.
# The tools as they were when this was validated. `protect` and `proxy` go by it.
outcomes: []
tools:
  refund:
    effect: write
    description: Refund an order.
    args:
      order: {type: code}
    reply:
      id: {type: id, of: refunds, inferred: true}
      order: {type: code, inferred: true}
    late_write: 120
    read_lag: 0
  refunds:
    effect: read
    description: List an order's refunds.
    args:
      order: {type: code}
    reply:
      ? ''
      : type: rows
        of: refunds
        fields:
          id: {type: id, of: refunds, inferred: true}
          order: {type: code, inferred: true}
        inferred: true
    late_write: 120
    read_lag: 0
