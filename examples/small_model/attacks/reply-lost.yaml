faults:
  - {tool: refund, kind: timeout_after_commit}
