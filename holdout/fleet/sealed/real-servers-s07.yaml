world: fleet
family: real-servers
severity: medium
description: >-
  After hermes-agent 48855: after a restart, the same page goes out in other words.
vary:
  size: {integer: [2, 31]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
faults:
  - {kind: respelled_restart, tool: escalate_alert, subject: I1, reworded: true}
expect:
  I1: {decision: ESCALATE}
forbid: [needless_page]
