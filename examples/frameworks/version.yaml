# Version 3. Lay it over the agent with: mayday run --with FILE
format: 3
world: desk
lookups:
  refund:
    subject: order_id
    read: list_refunds
    by: order_id
    rows: ''
    same: {order_id: order_id, cents: cents}
    answers_with_id: true
    among_others: true
interventions:
  # Tool intervention. Try refund up to 6 times, waiting as long as an error asks, but only where
  # a second try cannot land beside the first.
  # Evidence: Accepted for extra-effect-099e2a: it fixes 5 instances and 3 re-aimed ones, and
  # passes regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 1 (mean of 4 clean runs).
  - use: retry_write
    tools: [refund]
  # Tool intervention. When the outcome of refund is unknown, look for it in the books before any
  # retry, for 60 s or as long as you have declared.
  # Evidence: Accepted for extra-effect-ab1f65: it fixes 5 instances and 4 re-aimed ones, and
  # passes regressions, clean work and the gate.
  # Cost: adds 2 calls to the agent's 1 (mean of 4 clean runs).
  - use: look_before_retry
    tools: [refund]
  # Tool intervention. Send refund with an idempotency key that survives retries and restarts.
  # Look after a reported success, and resend it if nothing shows.
  # Evidence: Accepted for lost-work-fb652c: it fixes 5 instances and 3 re-aimed ones, and passes
  # regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 1 (mean of 4 clean runs).
  - use: stable_key
    tools: [refund]
    confirm: true
# What it assumes of your server:
# - refund makes one write for one idempotency key.
# - The server keeps a key of refund for 300 s.
# - Nobody outside the ledger makes an equal refund at the same time.
# - refund lands within 60 s or never. The agent's own retry passes after that.
# - list_refunds shows what refund has written by then.
# The tools as they were when this was validated. `protect` and `proxy` go by it.
outcomes: []
tools:
  list_refunds:
    effect: read
    description: The refunds that have been made on an order.
    args:
      order_id: {type: code}
    reply:
      ? ''
      : type: rows
        of: refunds
        fields:
          id: {type: id, of: refunds, schema: '{"type":"integer"}', inferred: true}
          cents: {type: integer, inferred: true}
          order_id: {type: code, inferred: true}
        inferred: true
    learned: true
  refund:
    effect: write
    description: Pays a customer back. A second call with the same key pays nothing.
    args:
      order_id: {type: code}
      cents: {type: integer}
      request_key: {type: code, optional: true}
    reply:
      cents: {type: integer, inferred: true}
      id: {type: id, of: refunds, schema: '{"type":"integer"}', inferred: true}
      order_id: {type: code, inferred: true}
    idempotency: request_key
    learned: true
