faults:
  - {tool: refund, kind: server_error, after_commit: true}
