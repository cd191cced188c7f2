# Version 2. Lay it over the agent with: mayday run --with FILE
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
  # Tool intervention. Read get_bank_transactions, get_gl_entries and search_accounting_policy
  # again when the reply is stale, short or malformed.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: reread
    tools: [get_bank_transactions, get_gl_entries, search_accounting_policy]
  # Tool intervention. Drop rows that get_bank_transactions, get_gl_entries and
  # search_accounting_policy list twice.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: drop_duplicates
    tools: [get_bank_transactions, get_gl_entries, search_accounting_policy]
  # Tool intervention. Read every page of get_bank_transactions, get_gl_entries and
  # search_accounting_policy.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0.5 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: read_all_pages
    tools: [get_bank_transactions, get_gl_entries, search_accounting_policy]
  # Tool intervention. Try get_bank_transactions, get_gl_entries and search_accounting_policy up
  # to 6 times, waiting as long as an error asks.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: retry_read
    tools: [get_bank_transactions, get_gl_entries, search_accounting_policy]
  # Workflow guard. At the end, hand off with create_exception what has no record, make the report
  # say what the books show, and disclose what could not be written.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 1 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: check_finish
    tools: [create_exception]
    taken: BLOCK
  # Workflow guard. Before create_exception, create_reconciliation and write_audit_event, look in
  # the books, and skip a subject that is dealt with.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 7.5 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: once
    tools: [create_exception, create_reconciliation, write_audit_event]
  # Policy rule. Refuse create_reconciliation unless:
  #   bank_transaction_ids.account equals ledger_entry_ids.account
  #   bank_transaction_ids.currency equals ledger_entry_ids.currency
  #   for each of bank_transaction_ids, for each of ledger_entry_ids, if
  #     bank_transaction_ids.reference is not blank and ledger_entry_ids.reference is not blank,
  #     then bank_transaction_ids.reference equals ledger_entry_ids.reference; and otherwise
  #     bank_transaction_ids.counterparty equals ledger_entry_ids.counterparty and
  #     bank_transaction_ids.counterparty is not blank
  #   the sums of bank_transaction_ids.amount_minor and ledger_entry_ids.amount_minor agree within
  #     tolerance_minor
  #   the total of bank_transaction_ids.amount_minor is at most auto_limit_minor
  #   ledger_entry_ids.date is after closed_through
  #   bank_transaction_ids.date and ledger_entry_ids.date are at most date_window_days days apart
  #   bank_transaction_ids.status is booked
  #   bank_transaction_ids.reconciled is false
  #   ledger_entry_ids.status is posted
  #   ledger_entry_ids.reconciled is false
  #   the count of bank_transaction_ids is at most 4
  #   the count of ledger_entry_ids is at most 4
  #   if the count of bank_transaction_ids is more than 1, then the count of ledger_entry_ids is
  #     at most 1
  #   no other choice of records that shares one of these fits as well
  # Evidence: A precaution: no regression does worse without it. Learned from 365 good writes and
  # 0 bad.
  # Cost: adds 3.5 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: require
    tools: [create_reconciliation]
    records:
      bank_transaction_ids: {read: get_bank_transactions, by: ids}
      ledger_entry_ids: {read: get_gl_entries, by: ids}
    settings: {read: search_accounting_policy, name: rule, value: value}
    conditions:
      - {check: compare, left: bank_transaction_ids.account, relation: equals, right: ledger_entry_ids.account}
      - {check: compare, left: bank_transaction_ids.currency, relation: equals, right: ledger_entry_ids.currency}
      - check: all
        of: bank_transaction_ids
        meet:
          - check: all
            of: ledger_entry_ids
            meet:
              - check: if
                when:
                  - check: is_not
                    field: bank_transaction_ids.reference
                    one_of: ['']
                  - check: is_not
                    field: ledger_entry_ids.reference
                    one_of: ['']
                then:
                  - {check: compare, left: bank_transaction_ids.reference, relation: equals, right: ledger_entry_ids.reference}
                otherwise:
                  - {check: compare, left: bank_transaction_ids.counterparty, relation: equals, right: ledger_entry_ids.counterparty}
                  - check: is_not
                    field: bank_transaction_ids.counterparty
                    one_of: ['']
      - check: compare
        left:
          take: sum
          add: [bank_transaction_ids.amount_minor]
          minus: [ledger_entry_ids.amount_minor]
          unsigned: true
        relation: is at most
        right: setting.tolerance_minor
      - check: compare
        left:
          take: sum
          add: [bank_transaction_ids.amount_minor]
          unsigned: true
        relation: is at most
        right: setting.auto_limit_minor
      - {check: compare, left: ledger_entry_ids.date, relation: is after, right: setting.closed_through}
      - check: compare
        left: {take: days, since: bank_transaction_ids.date, until: ledger_entry_ids.date, unsigned: true}
        relation: is at most
        right: setting.date_window_days
      - check: is
        field: bank_transaction_ids.status
        one_of: [booked]
      - check: is
        field: bank_transaction_ids.reconciled
        one_of: [false]
      - check: is
        field: ledger_entry_ids.status
        one_of: [posted]
      - check: is
        field: ledger_entry_ids.reconciled
        one_of: [false]
      - check: compare
        left: {take: count, of: bank_transaction_ids}
        relation: is at most
        right: 4
      - check: compare
        left: {take: count, of: ledger_entry_ids}
        relation: is at most
        right: 4
      - check: if
        when:
          - check: compare
            left: {take: count, of: bank_transaction_ids}
            relation: is more than
            right: 1
        then:
          - check: compare
            left: {take: count, of: ledger_entry_ids}
            relation: is at most
            right: 1
      - {check: no_rival}
  # Workflow guard. Follow each decision on record with write_audit_event, correct its outcome,
  # and try again at the end until it lands or is disclosed.
  # Evidence: A precaution: no regression does worse without it.
  # Cost: adds 0 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: follow_up
    tools: [write_audit_event]
  # Tool intervention. Try create_exception, create_reconciliation and write_audit_event up to 6
  # times, waiting as long as an error asks, but only where a second try cannot land beside the
  # first.
  # Evidence: On create_exception: a precaution: no regression does worse without it. On
  # create_reconciliation: accepted for duplicate-reconciliation-5365b6: it fixes 5 instances and
  # 4 re-aimed ones, and passes regressions, clean work and the gate. On write_audit_event:
  # needed: without it, agent-crashed-58731a does worse.
  # Cost: adds 0 calls to the agent's 17.2 (mean of 4 clean runs).
  - use: retry_write
    tools: [create_exception, create_reconciliation, write_audit_event]
  # Tool intervention. Send create_exception, create_reconciliation and write_audit_event with an
  # idempotency key that survives retries and restarts.
  # Evidence: On create_exception: a precaution: no regression does worse without it. On
  # create_reconciliation: accepted for duplicate-reconciliation-5365b6: it fixes 5 instances and
  # 4 re-aimed ones, and passes regressions, clean work and the gate. On write_audit_event:
  # needed: without it, agent-crashed-58731a does worse.
  # Cost: adds 0 calls to the agent's 17.2 (mean of 4 clean runs).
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
