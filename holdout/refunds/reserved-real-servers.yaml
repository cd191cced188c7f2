# What `improve` must not generate, so that the sealed attacks named real-servers-* keep their tiers.
parts:
  - empty_reply on issue_refund
  - key_expiry on issue_refund
  - lagging_read on get_order
  - pending_then_failed on issue_refund
  - slow_reply on get_request
pairs:
  - [lagging_read on get_refund_status, respelled_restart on issue_refund]
  - [idempotency_ignored on issue_refund, very_late_commit on issue_refund]
  - [lagging_read on get_refund_status, second_copy on issue_refund]
