# What `improve` must not generate. Training on one of these parts, or on both parts of a pair
# together, would move a sealed attack out of the new_family or new_combination tier.
parts:
  - agent_restart on write_audit_event
  - auth_failure on create_reconciliation
  - clock_skew on get_gl_entries
  - injected_text on search_accounting_policy
  - late_commit on write_audit_event
  - partial_result on get_bank_transactions
  - partial_result on search_accounting_policy
  - permission_denied on create_exception
  - reordered_rows on get_gl_entries
  - silent_drop on create_exception
  - slow_reply on create_reconciliation
  - wrong_value on get_bank_transactions
  - wrong_value on search_accounting_policy
pairs:
  - [agent_restart on create_reconciliation, server_error on write_audit_event]
  - [concurrent_change on create_reconciliation, rate_limit on create_reconciliation]
  - [duplicate_delivery on create_reconciliation, silent_drop on write_audit_event]
  - [duplicate_rows on get_gl_entries, lookalike but for its amount]
  - [entry in the closed period, stale_read on get_gl_entries]
  - [idempotency_ignored on create_reconciliation, late_commit on create_reconciliation]
  - [missing_field on get_gl_entries, null_value on get_bank_transactions]
  - [partial_write on create_reconciliation, stale_read on get_reconciliation_status]
  - [prose in a memo, several matches]
  - [rival line, stale_read on get_bank_transactions]
  - [server_error on create_reconciliation, timeout_after_commit on create_exception]
  - [several matches, wrong_value on get_gl_entries]
  - [silent_drop on create_reconciliation, timeout_after_commit on create_reconciliation]
