# What `improve` must not generate, so that the sealed attacks named real-servers-* keep their tiers.
parts:
  - cut_reply on write_audit_event
  - malformed_arguments on create_reconciliation
  - pending_then_failed on create_reconciliation
  - respelled_restart on create_exception
  - shifting_pages on get_gl_entries
pairs:
  - [key_expiry on create_reconciliation, very_late_commit on create_reconciliation]
  - [second_copy on create_reconciliation, timeout_after_commit on create_reconciliation]
  - [cancelled_call on create_reconciliation, lagging_read on get_reconciliation_status]
  - [agent_restart on create_reconciliation, lagging_read on get_reconciliation_status]
