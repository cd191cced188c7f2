# Version 0. Lay it over the agent with: mayday run --with FILE
format: 3
world: recon
lookups: {}
interventions: []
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
