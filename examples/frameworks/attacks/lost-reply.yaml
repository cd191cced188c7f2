description: The refund is saved, and its reply is lost.
faults:
  - {kind: timeout_after_commit, tool: refund}
