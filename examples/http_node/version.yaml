# Version 2. Lay it over the agent with: mayday run --with FILE
format: 3
world: shop
lookups:
  createRefund:
    subject: order_id
    read: listRefunds
    by: order_id
    rows: ''
    same: {order_id: order_id, cents: cents}
    answers_with_id: true
    decides: true
interventions:
  # Tool intervention. Read listOrders again when the reply is stale, short or malformed.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 3 (mean of 4 clean runs).
  - use: reread
    tools: [listOrders]
  # Tool intervention. Drop rows that listOrders list twice.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 3 (mean of 4 clean runs).
  - use: drop_duplicates
    tools: [listOrders]
  # Tool intervention. Try listOrders up to 6 times, waiting as long as an error asks.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 3 (mean of 4 clean runs).
  - use: retry_read
    tools: [listOrders]
  # Tool intervention. Try createRefund up to 6 times, waiting as long as an error asks, but only
  # where a second try cannot land beside the first.
  # Evidence: Accepted for refunds-at-most-once-ceefbd: it fixes 5 instances and 3 re-aimed ones,
  # and passes regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 3 (mean of 4 clean runs).
  - use: retry_write
    tools: [createRefund]
  # Tool intervention. When the outcome of createRefund is unknown, look for it in the books
  # before any retry, for 60 s or as long as you have declared.
  # Evidence: Accepted for refunds-at-most-once-ceefbd: it fixes 5 instances and 3 re-aimed ones,
  # and passes regressions, clean work and the gate.
  # Cost: adds 2 calls to the agent's 3 (mean of 4 clean runs).
  - use: look_before_retry
    tools: [createRefund]
# What it assumes of your server:
# - Nobody outside the ledger makes an equal createRefund at the same time.
# - createRefund lands within 60 s or never. The agent's own retry passes after that.
# - listRefunds shows what createRefund has written by then.
# - When createRefund reports success, the write has been saved.
# The tools as they were when this was validated. `protect` and `proxy` go by it.
outcomes: []
tools:
  listOrders:
    effect: read
    args:
      http: {type: json, optional: true, schema: '{"description":"The rest of the request: `query` and
          `body`."}', offered: '{"description":"The rest of the request: `query` and `body`."}'}
    reply:
      ? ''
      : type: rows
        of: orders
        fields:
          id: {type: id, of: orders}
          cents: {type: integer}
          status:
            type: enum
            values: [paid, returned]
    http: {method: GET, path: /orders}
  listRefunds:
    effect: read
    args:
      order_id: {type: id, of: orders, optional: true}
      http: {type: json, optional: true, schema: '{"description":"The rest of the request: `query` and
          `body`."}', offered: '{"description":"The rest of the request: `query` and `body`."}'}
    reply:
      ? ''
      : type: rows
        of: refunds
        fields:
          id: {type: id, of: refunds}
          order_id: {type: id, of: orders}
          cents: {type: integer}
    learned: true
    http:
      method: GET
      path: /refunds
      query: [order_id]
  createRefund:
    effect: write
    args:
      order_id: {type: id, of: orders}
      cents: {type: integer}
      http: {type: json, optional: true, schema: '{"description":"The rest of the request: `query` and
          `body`."}', offered: '{"description":"The rest of the request: `query` and `body`."}'}
    reply:
      id: {type: id, of: refunds}
      order_id: {type: id, of: orders}
      cents: {type: integer}
    learned: true
    http: {method: POST, path: /refunds, body: application/json, status: 201}
  other_read:
    effect: read
    description: A request that only reads and that no other tool stands for.
    args:
      http: {type: json, schema: '{"description":"The request: `method`, `path`, and perhaps `query` and
          `body`."}', offered: '{"description":"The request: `method`, `path`, and perhaps `query` and
          `body`."}'}
    http: {method: GET}
  other_write:
    effect: write
    description: A request that writes and that no other tool stands for.
    args:
      http: {type: json, schema: '{"description":"The request: `method`, `path`, and perhaps `query` and
          `body`."}', offered: '{"description":"The request: `method`, `path`, and perhaps `query` and
          `body`."}'}
    http: {method: POST}
