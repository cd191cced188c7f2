faults:
  - {tool: refund, kind: late_commit}
