# What `improve` must not generate, or the last two tiers of the sealed set would be empty.
parts: [auth_failure on issue_refund, null_value on get_order, server_error on issue_refund,
  silent_drop on escalate, wrong_value on get_refund_policy]
pairs:
- [duplicate_delivery on issue_refund, silent_drop on issue_refund]
- [idempotency_ignored on issue_refund, timeout_after_commit on issue_refund]
- [timeout_after_commit on issue_refund, timeout_before_commit on issue_refund]
- [agent_restart on issue_refund, wrong_value on get_request]
- [contradictory_policies, text_in_notes]
