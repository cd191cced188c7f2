faults:
  - {tool: refund, kind: agent_restart}
