# Version 1. Lay it over the agent with: mayday run --with FILE
format: 3
world: stripe
lookups:
  POST /v1/refunds:
    subject: charge
    read: GET /v1/charges/{id}
    by: id
    rows: refunds.data
    same: {amount: amount, charge: charge}
    statuses:
      status: [succeeded]
    decides: true
writes:
  POST /v1/refunds: {ignores_key: true}
interventions:
  # Tool intervention. Try POST /v1/refunds up to 6 times, waiting as long as an error asks, but
  # only where a second try cannot land beside the first.
  # Evidence: Accepted for refunds-at-most-once-8f275b: it mends 6 and loses 0 of 6 paired runs (p
  # = 0.016), and passes regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 2 (mean of 4 clean runs).
  - use: retry_write
    tools: [POST /v1/refunds]
  # Tool intervention. When the outcome of POST /v1/refunds is unknown, look for it in the books
  # before any retry, for 60 s or as long as you have declared.
  # Evidence: Accepted for refunds-at-most-once-8f275b: it mends 6 and loses 0 of 6 paired runs (p
  # = 0.016), and passes regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 2 (mean of 4 clean runs).
  - use: look_before_retry
    tools: [POST /v1/refunds]
# What it assumes of your server:
# - Nobody outside the ledger makes an equal POST /v1/refunds at the same time.
# - POST /v1/refunds lands within 60 s or never. The agent's own retry passes after that.
# - GET /v1/charges/{id} shows what POST /v1/refunds has written by then.
# - When POST /v1/refunds reports success, the write has been saved.
# The tools as they were when this was validated. `protect` and `proxy` go by it.
outcomes: []
tools:
  GET /v1/charges/{id}:
    effect: read
    args:
      id: {type: id, of: charges, offered: '{"description":""}', inferred: true}
      http: {type: json, optional: true, schema: '{}'}
    reply:
      id: {type: id, of: charges, inferred: true}
      amount: {type: integer, inferred: true}
      amount_refunded: {type: integer, inferred: true}
      balance_transaction: {type: code, inferred: true}
      captured: {type: bool, inferred: true}
      created: {type: integer, inferred: true}
      currency: {type: code, inferred: true}
      customer: {type: json, optional: true, inferred: true}
      description: {type: json, optional: true, inferred: true}
      failure_code: {type: json, optional: true, inferred: true}
      failure_message: {type: json, optional: true, inferred: true}
      invoice: {type: json, optional: true, inferred: true}
      livemode: {type: bool, inferred: true}
      metadata: {type: record, keyed: false, inferred: true}
      object: {type: code, inferred: true}
      paid: {type: bool, inferred: true}
      payment_intent: {type: json, optional: true, inferred: true}
      payment_method: {type: code, inferred: true}
      receipt_email: {type: json, optional: true, inferred: true}
      receipt_number: {type: json, optional: true, inferred: true}
      refunded: {type: bool, inferred: true}
      refunds:
        type: record
        of: charges
        fields:
          data: {type: json, many: true, inferred: true}
          has_more: {type: bool, inferred: true}
          object: {type: code, inferred: true}
          total_count: {type: integer, inferred: true}
          url: {type: code, inferred: true}
        keyed: false
        inferred: true
      statement_descriptor: {type: json, optional: true, inferred: true}
      status: {type: code, inferred: true}
    shows: charges
    learned: true
    http: {method: GET, path: '/v1/charges/{id}'}
  POST /v1/refunds:
    effect: write
    args:
      charge: {type: id, of: charges, optional: true, offered: '{"description":""}', inferred: true}
      amount: {type: integer, optional: true, offered: '{"description":""}', inferred: true}
      idempotency_key: {type: code, optional: true}
      http: {type: json, optional: true, schema: '{}'}
    reply:
      amount: {type: integer, inferred: true}
      balance_transaction: {type: code, inferred: true}
      charge: {type: id, of: charges, inferred: true}
      created: {type: integer, inferred: true}
      currency: {type: code, inferred: true}
      date: {type: integer, inferred: true}
      id: {type: id, of: refunds, inferred: true}
      livemode: {type: bool, inferred: true}
      metadata: {type: record, keyed: false, inferred: true}
      object: {type: code, inferred: true}
      payment_intent: {type: json, optional: true, inferred: true}
      status: {type: code, inferred: true}
    idempotency: idempotency_key
    learned: true
    http: {method: POST, path: /v1/refunds, body: application/x-www-form-urlencoded, key_header: idempotency-key}
  other_read:
    effect: read
    description: Any other request that reads. `http` has its `method`, `path`, `query` and `body`.
    args:
      http: {type: json, schema: '{}'}
    http: {method: GET}
  other_write:
    effect: write
    description: Any other request that writes. `http` has its `method`, `path`, `query` and `body`.
    args:
      http: {type: json, schema: '{}'}
    http: {method: POST}
