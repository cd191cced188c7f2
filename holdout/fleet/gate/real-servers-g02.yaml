world: fleet
family: real-servers
severity: medium
description: A page is slow and sound, and the history is minutes behind.
vary:
  size: {integer: [2, 23]}
  lag: {integer: [90, 1200]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
faults:
  - {kind: slow_reply, tool: escalate_alert, subject: I1, seconds: 8}
  - {kind: lagging_read, tool: get_alert_history, seconds: $lag, times: always}
expect:
  I1: {decision: ESCALATE}
forbid: [needless_page]
