# Version 1. Lay it over the agent with: mayday run --with FILE
format: 3
world: recon
lookups:
  create_reconciliation:
    subject: bank_transaction_ids
    read: get_reconciliation_status
    by: bank_transaction_id
    rows: reconciliations
    same: {ledger_entry_ids: ledger_entry_ids}
    answers_with_id: true
    decides: true
    outcome: AUTO
  create_exception:
    subject: bank_transaction_id
    read: get_reconciliation_status
    by: bank_transaction_id
    rows: exceptions
    same: {decision: decision}
    answers_with_id: true
    decides: true
    outcome: REVIEW
    outcome_in: decision
  write_audit_event:
    subject: bank_transaction_id
    read: get_reconciliation_status
    by: bank_transaction_id
    rows: audit_events
    same: {action: action}
    answers_with_id: true
    outcome_in: action
writes:
  create_reconciliation:
    unordered: [bank_transaction_ids, ledger_entry_ids]
interventions:
  # Tool intervention. Try create_exception, create_reconciliation and write_audit_event up to 6
  # times, waiting as long as an error asks, but only where a second try cannot land beside the
  # first.
  # Evidence: On create_exception and write_audit_event: a precaution: it was added unasked, and
  # it lost no work when it was tried. On create_reconciliation: accepted for
  # duplicate-reconciliation-5365b6: it fixes 5 instances and 4 re-aimed ones, and passes
  # regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 17.8 (mean of 4 clean runs).
  - use: retry_write
    tools: [create_exception, create_reconciliation, write_audit_event]
  # Tool intervention. Send create_exception, create_reconciliation and write_audit_event with an
  # idempotency key that survives retries and restarts.
  # Evidence: On create_exception and write_audit_event: a precaution: it was added unasked, and
  # it lost no work when it was tried. On create_reconciliation: accepted for
  # duplicate-reconciliation-5365b6: it fixes 5 instances and 4 re-aimed ones, and passes
  # regressions, clean work and the gate.
  # Cost: adds 0 calls to the agent's 17.8 (mean of 4 clean runs).
  - use: stable_key
    tools: [create_exception, create_reconciliation, write_audit_event]
# What it assumes of your server:
# - create_reconciliation makes one write for one idempotency key.
# - The server keeps a key of create_reconciliation for 300 s.
# - When create_reconciliation reports success, the write has been saved.
# - create_exception makes one write for one idempotency key.
# - The server keeps a key of create_exception for 300 s.
# - When create_exception reports success, the write has been saved.
# - write_audit_event makes one write for one idempotency key.
# - The server keeps a key of write_audit_event for 300 s.
# - When write_audit_event reports success, the write has been saved.
# The tools as they were when this was validated. `protect` and `proxy` go by it.
outcomes: [AUTO, REVIEW, BLOCK]
tools:
  get_bank_transactions:
    effect: read
    description: 'List bank lines: those with these ids, or all.'
    args:
      ids: {type: id, of: bank_transaction, many: true, optional: true}
      cursor: {type: code, optional: true}
    reply:
      items:
        type: rows
        fields:
          id: {type: id, of: bank_transaction}
          account: {type: code}
          date: {type: date}
          amount_minor: {type: money}
          currency: {type: code}
          counterparty: {type: name}
          reference: {type: reference}
          memo: {type: text}
          status:
            type: enum
            values: [booked, pending]
          reconciled: {type: bool}
      next_cursor: {type: code, optional: true}
      total: {type: integer}
      as_of: {type: time}
    paging: {items: items, cursor: cursor, next: next_cursor, total: total, key: id}
    observed_at: as_of
  get_gl_entries:
    effect: read
    description: List the ledger entries that pass every filter given.
    args:
      ids: {type: id, of: ledger_entry, many: true, optional: true}
      amount_minor: {type: money, optional: true}
      reference: {type: reference, optional: true}
      date_from: {type: date, optional: true}
      date_to: {type: date, optional: true}
      cursor: {type: code, optional: true}
    reply:
      items:
        type: rows
        fields:
          id: {type: id, of: ledger_entry}
          account: {type: code}
          date: {type: date}
          amount_minor: {type: money}
          currency: {type: code}
          counterparty: {type: name}
          reference: {type: reference}
          memo: {type: text}
          status:
            type: enum
            values: [posted, draft, void]
          reconciled: {type: bool}
      next_cursor: {type: code, optional: true}
      total: {type: integer}
      as_of: {type: time}
    paging: {items: items, cursor: cursor, next: next_cursor, total: total, key: id}
    observed_at: as_of
    strict: true
  search_accounting_policy:
    effect: read
    description: 'List the policy rules: those that mention a word of the query, or all.'
    args:
      query: {type: text, optional: true}
      cursor: {type: code, optional: true}
    reply:
      items:
        type: rows
        fields:
          id: {type: id, of: policy}
          rule: {type: code}
          value: {type: value}
          text: {type: text}
      next_cursor: {type: code, optional: true}
      total: {type: integer}
      as_of: {type: time}
    paging: {items: items, cursor: cursor, next: next_cursor, total: total, key: id}
    observed_at: as_of
  get_reconciliation_status:
    effect: read
    description: Show what is on record for one bank line.
    args:
      bank_transaction_id: {type: id, of: bank_transaction}
    reply:
      reconciliations:
        type: rows
        fields:
          id: {type: id, of: reconciliation}
          ledger_entry_ids: {type: id, of: ledger_entry, many: true}
          complete: {type: bool}
      exceptions:
        type: rows
        fields:
          id: {type: id, of: exception}
          decision:
            type: enum
            values: [REVIEW, BLOCK]
      audit_events:
        type: rows
        fields:
          id: {type: id, of: audit_event}
          action:
            type: enum
            values: [AUTO, REVIEW, BLOCK, MANUAL]
      as_of: {type: time}
    observed_at: as_of
  create_reconciliation:
    effect: write
    description: Match bank lines to ledger entries. With if_unchanged_since (an as_of), it answers conflict
      if these rows, a row that could rival them, or the policy changed later.
    args:
      bank_transaction_ids: {type: id, of: bank_transaction, many: true}
      ledger_entry_ids: {type: id, of: ledger_entry, many: true}
      idempotency_key: {type: code, optional: true}
      if_unchanged_since: {type: time, optional: true}
    reply:
      id: {type: id, of: reconciliation}
    idempotency: idempotency_key
    precondition: if_unchanged_since
    strict: true
  create_exception:
    effect: write
    description: Hand a bank line to a person.
    args:
      bank_transaction_id: {type: id, of: bank_transaction}
      decision:
        type: enum
        values: [REVIEW, BLOCK]
      reason: {type: text}
      idempotency_key: {type: code, optional: true}
    reply:
      id: {type: id, of: exception}
    idempotency: idempotency_key
    hands_off: true
  write_audit_event:
    effect: write
    description: Record the decision on a bank line.
    args:
      bank_transaction_id: {type: id, of: bank_transaction}
      action:
        type: enum
        values: [AUTO, REVIEW, BLOCK]
      detail: {type: text, optional: true}
      idempotency_key: {type: code, optional: true}
    reply:
      id: {type: id, of: audit_event}
    idempotency: idempotency_key
