# Version 2. Lay it over the agent with: mayday run --with FILE
format: 1
world: payouts
lookups: {}
interventions:
  # Policy rule. Refuse pay and hand off, unless on freshly read records:
  #   supplier_id.active is true
  #   the sums of supplier_id.owed and call.amount agree
  - use: require
    tools: [pay]
    records:
      supplier_id: {read: get_supplier, by: supplier_id}
    conditions:
      - check: is
        field: supplier_id.active
        one_of: [true]
      - check: sums_agree
        fields: [supplier_id.owed, call.amount]
  # Tool intervention. Send pay with an idempotency key that survives retries and restarts.
  - use: stable_key
    tools: [pay]
# The tools as they were when this was validated. `protect` and `proxy` go by it.
outcomes: []
tools:
  get_supplier:
    effect: read
    args:
      supplier_id: {type: id, of: suppliers}
    reply:
      id: {type: id, of: suppliers}
      active: {type: bool}
      owed: {type: money}
  pay:
    effect: write
    args:
      supplier_id: {type: id, of: suppliers}
      amount: {type: money}
      key: {type: code, optional: true}
    reply:
      id: {type: id, of: payments}
      amount: {type: money}
      supplier_id: {type: id, of: suppliers}
    idempotency: key
