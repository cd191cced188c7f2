faults:
  - {tool: refund, kind: timeout_before_commit}
