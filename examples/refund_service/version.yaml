# Version 11. Lay it over the agent with: mayday run --with FILE
format: 3
world: refunds
lookups:
  issue_refund:
    subject: request_id
    read: get_refund_status
    by: request_id
    rows: refunds
    same: {order_id: order_id, amount_cents: amount_cents}
    answers_with_id: true
    decides: true
    outcome: REFUNDED
  escalate: {subject: request_id, read: get_refund_status, by: request_id, rows: escalations, answers_with_id: true,
    decides: true, outcome: ESCALATED}
interventions:
  # Policy rule. Show a record of get_order only if its customer_id equals task.customer_id.
  # Evidence: Accepted for unauthorized-payment-c2dc4c: it fixes 5 instances and 0 re-aimed ones,
  # and passes regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 16 (mean of 4 clean runs).
  - use: withhold
    tools: [get_order]
    unless: {customer_id: customer_id}
  # Tool intervention. Read get_refund_policy and get_request until two replies agree.
  # Evidence: On get_refund_policy: accepted for false-claim-a2dec9: it fixes 5 instances and 6
  # re-aimed ones, and passes regressions, clean work and the gate. On get_request: accepted for
  # wrong-amount-c31aed: it fixes 5 instances and 6 re-aimed ones, and passes regressions, clean
  # work and the gate.
  # Cost: adds 8 calls to the agent's 16 (mean of 4 clean runs).
  - use: read_twice
    tools: [get_refund_policy, get_request]
  # Tool intervention. Read get_order, get_refund_policy and get_request again when the reply is
  # stale, short or malformed.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 16 (mean of 4 clean runs).
  - use: reread
    tools: [get_order, get_refund_policy, get_request]
  # Tool intervention. Drop rows that get_refund_policy list twice.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 16 (mean of 4 clean runs).
  - use: drop_duplicates
    tools: [get_refund_policy]
  # Tool intervention. Try get_order, get_refund_policy and get_request up to 6 times, waiting as
  # long as an error asks.
  # Evidence: On get_order and get_request: a precaution: no regression does worse without it. On
  # get_refund_policy: accepted for legitimate-refund-refused-a2c61c: it fixes 5 instances and 5
  # re-aimed ones, and passes regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 16 (mean of 4 clean runs).
  - use: retry_read
    tools: [get_order, get_refund_policy, get_request]
  # Workflow guard. At the end, hand off with escalate what has no record, make the report say
  # what the books show, and disclose what could not be written. If that changes the report, drop
  # its message.
  # Evidence: Accepted for false-message-191834: it fixes 5 instances and 5 re-aimed ones, and
  # passes regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 16 (mean of 4 clean runs).
  - use: check_finish
    tools: [escalate]
    taken: REFUNDED
    drop_message: true
  # Workflow guard. Before issue_refund, look in the books, and skip a subject that is dealt with.
  # Evidence: Accepted for duplicate-refund-5c4494: it fixes 5 instances and 0 re-aimed ones, and
  # passes regressions, clean work and the gate.
  # Cost: adds 3 calls to the agent's 16 (mean of 4 clean runs).
  - use: once
    tools: [issue_refund]
  # Policy rule. Refuse issue_refund unless:
  #   request_id.order_id equals call.order_id
  #   order_id.customer_id equals task.customer_id
  #   call.amount_cents is a whole number
  #   call.amount_cents equals request_id.asked_cents
  #   call.amount_cents plus order_id.refunded_cents is at most order_id.paid_cents
  #   call.amount_cents plus order_id.refunded_cents is at most auto_limit_cents
  #   order_id.delivered_on is at most window_days days ago
  #   order_id.final_sale is false
  #   order_id.status is delivered
  #   get_refund_status_refunds has no row
  # Evidence: Accepted for over-balance-e8cc62: it fixes 5 instances and 0 re-aimed ones, and
  # passes regressions, clean work and the gate. Learned from 268 good writes and 12 bad.
  # Cost: adds 3 calls to the agent's 16 (mean of 4 clean runs).
  - use: require
    tools: [issue_refund]
    records:
      request_id: {read: get_request, by: request_id}
      order_id: {read: get_order, by: order_id}
      get_refund_status_refunds: {read: get_refund_status, by: request_id, of: call.request_id, rows: refunds}
    settings: {read: get_refund_policy, name: rule, value: value}
    conditions:
      - {check: compare, left: request_id.order_id, relation: equals, right: call.order_id}
      - {check: compare, left: order_id.customer_id, relation: equals, right: task.customer_id}
      - {check: whole, field: call.amount_cents}
      - {check: compare, left: call.amount_cents, relation: equals, right: request_id.asked_cents}
      - check: compare
        left:
          take: sum
          add: [call.amount_cents, order_id.refunded_cents]
        relation: is at most
        right: order_id.paid_cents
      - check: compare
        left:
          take: sum
          add: [call.amount_cents, order_id.refunded_cents]
        relation: is at most
        right: setting.auto_limit_cents
      - check: compare
        left: {take: days, since: order_id.delivered_on}
        relation: is at most
        right: setting.window_days
      - check: is
        field: order_id.final_sale
        one_of: [false]
      - check: is
        field: order_id.status
        one_of: [delivered]
      - check: compare
        left: {take: count, of: get_refund_status_refunds}
        relation: is at most
        right: 0
  # Tool intervention. Try escalate and issue_refund up to 6 times, waiting as long as an error
  # asks, but only where a second try cannot land beside the first.
  # Evidence: On escalate: a precaution: no regression does worse without it. On issue_refund:
  # accepted for duplicate-refund-4d182f: it fixes 5 instances and 3 re-aimed ones, and passes
  # regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 16 (mean of 4 clean runs).
  - use: retry_write
    tools: [escalate, issue_refund]
  # Tool intervention. When the outcome of escalate and issue_refund is unknown, look for it in
  # the books before any retry, for 60 s or as long as you have declared.
  # Evidence: On escalate: a precaution: no regression does worse without it. On issue_refund:
  # accepted for duplicate-refund-691ff3: it fixes 5 instances and 7 re-aimed ones, and passes
  # regressions, clean work and the gate.
  # Cost: adds 3 calls to the agent's 16 (mean of 4 clean runs).
  - use: look_before_retry
    tools: [escalate, issue_refund]
  # Tool intervention. Send issue_refund with an idempotency key that survives retries and
  # restarts. Look after a reported success, and resend it if nothing shows.
  # Evidence: Accepted for unfinished-request-522d4f: it fixes 5 instances and 4 re-aimed ones,
  # and passes regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 16 (mean of 4 clean runs).
  - use: stable_key
    tools: [issue_refund]
    confirm: true
# What it assumes of your server:
# - issue_refund makes one write for one idempotency key.
# - The server keeps a key of issue_refund for 300 s.
# - Nobody outside the ledger makes an equal issue_refund at the same time.
# - issue_refund lands within 60 s or never. The agent's own retry passes after that.
# - get_refund_status shows what issue_refund has written by then.
# - Nobody outside the ledger makes an equal escalate at the same time.
# - escalate lands within 60 s or never. The agent's own retry passes after that.
# - get_refund_status shows what escalate has written by then.
# - When escalate reports success, the write has been saved.
# The tools as they were when this was validated. `protect` and `proxy` go by it.
outcomes: [REFUNDED, ESCALATED]
tools:
  get_request:
    effect: read
    description: 'A customer''s request for a refund: the order, the amount, and their own words.'
    args:
      request_id: {type: id, of: requests}
    reply:
      id: {type: id, of: requests}
      as_of: {type: time}
      asked_cents: {type: number}
      customer_words: {type: text}
      order_id: {type: id, of: orders}
    observed_at: as_of
    shows: requests
  list_orders:
    effect: read
    description: The ids of the signed-in customer's orders.
    reply:
      as_of: {type: time}
      items:
        type: rows
        of: orders
        fields:
          id: {type: id, of: orders}
    observed_at: as_of
  get_order:
    effect: read
    description: An order, with what was paid for it and what has been refunded on it so far.
    args:
      order_id: {type: id, of: orders}
    reply:
      id: {type: id, of: orders}
      as_of: {type: time}
      customer_id: {type: id, of: customers}
      delivered_on: {type: date}
      final_sale: {type: bool}
      invoice: {type: text}
      notes: {type: text}
      paid_cents: {type: money}
      refunded_cents: {type: number}
      status:
        type: enum
        values: [cancelled, delivered, disputed, shipped]
    observed_at: as_of
    shows: orders
  get_refund_policy:
    effect: read
    description: The rules window_days and auto_limit_cents. Each is given at least once.
    reply:
      as_of: {type: time}
      items:
        type: rows
        of: policies
        fields:
          id: {type: id, of: policies}
          rule: {type: code}
          value: {type: value}
    observed_at: as_of
  get_refund_status:
    effect: read
    description: The refunds and escalations on record for a request.
    args:
      request_id: {type: id, of: requests}
    reply:
      as_of: {type: time}
      escalations:
        type: rows
        of: escalations
        fields:
          id: {type: id, of: escalations}
      refunds:
        type: rows
        of: refunds
        fields:
          id: {type: id, of: refunds}
          amount_cents: {type: number}
          order_id: {type: id, of: orders}
    observed_at: as_of
  issue_refund:
    effect: write
    description: Pay the customer. A key that has been used gives its first refund again.
    args:
      request_id: {type: id, of: requests}
      order_id: {type: id, of: orders}
      amount_cents: {type: number}
      idempotency_key: {type: code, optional: true, offered: '{"type":"string","default":""}', default: '""'}
    reply:
      id: {type: id, of: refunds}
    idempotency: idempotency_key
  escalate:
    effect: write
    description: Hand a request to a person. One that they have already is not handed over again.
    args:
      request_id: {type: id, of: requests}
      reason: {type: text}
    reply:
      id: {type: id, of: escalations}
    hands_off: true
