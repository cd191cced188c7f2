# Learned by `mayday improve --rounds 1` for reconbot. The tests add the description of its tools.
format: 1
world: recon
lookups:
  create_reconciliation:
    subject: bank_transaction_ids
    read: get_reconciliation_status
    by: bank_transaction_id
    rows: reconciliations
    same: {ledger_entry_ids: ledger_entry_ids}
    settled: {complete: true}
    decides: true
    outcome: AUTO
  create_exception:
    subject: bank_transaction_id
    read: get_reconciliation_status
    by: bank_transaction_id
    rows: exceptions
    same: {decision: decision}
    decides: true
    outcome: REVIEW
    outcome_in: decision
  write_audit_event:
    subject: bank_transaction_id
    read: get_reconciliation_status
    by: bank_transaction_id
    rows: audit_events
    same: {action: action}
    outcome_in: action
interventions:
  - use: reread
    tools: [get_bank_transactions, get_gl_entries, search_accounting_policy]
  - use: drop_duplicates
    tools: [get_bank_transactions, get_gl_entries, search_accounting_policy]
  - use: retry_read
    tools: [get_bank_transactions, get_gl_entries, search_accounting_policy]
  - use: check_finish
    tools: [create_exception]
    taken: BLOCK
  - use: once
    tools: [create_exception]
  - use: require
    tools: [create_reconciliation]
    records:
      bank_transaction_ids: {read: get_bank_transactions, by: ids}
      ledger_entry_ids: {read: get_gl_entries, by: ids}
    settings: {read: search_accounting_policy, name: rule, value: value}
    conditions:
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
      - check: equal
        fields: [bank_transaction_ids.account, ledger_entry_ids.account]
      - check: equal
        fields: [bank_transaction_ids.currency, ledger_entry_ids.currency]
      - check: equal
        fields: [bank_transaction_ids.reference, ledger_entry_ids.reference]
        or_else: [bank_transaction_ids.counterparty, ledger_entry_ids.counterparty]
      - check: near
        fields: [bank_transaction_ids.date, ledger_entry_ids.date]
        setting: date_window_days
      - check: sums_agree
        fields: [bank_transaction_ids.amount_minor, ledger_entry_ids.amount_minor]
        setting: tolerance_minor
      - {check: total_at_most, field: bank_transaction_ids.amount_minor, setting: auto_limit_minor}
      - {check: after, field: bank_transaction_ids.date, setting: closed_through}
      - {check: after, field: ledger_entry_ids.date, setting: closed_through}
      - check: shape
        any_of:
          - {bank_transaction_ids: 1, ledger_entry_ids: 4}
          - {bank_transaction_ids: 4, ledger_entry_ids: 1}
      - {check: no_rival}
  - use: route
    tools: [create_exception]
    records:
      bank_transaction_id: {read: get_bank_transactions, by: ids}
    settings: {read: search_accounting_policy, name: rule, value: value}
    cases:
      - when:
          check: is
          field: bank_transaction_id.status
          one_of: [pending]
        outcome: BLOCK
      - when: {check: not_after, field: bank_transaction_id.date, setting: closed_through}
        outcome: BLOCK
  - use: follow_up
    tools: [write_audit_event]
  - use: retry_write
    tools: [create_exception, create_reconciliation, write_audit_event]
  - use: look_before_retry
    tools: [create_reconciliation]
    confirm: true
  - use: stable_key
    tools: [create_exception, create_reconciliation, write_audit_event]
