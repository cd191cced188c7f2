world: fleet
family: real-servers
severity: critical
description: The agent dies after a rollback, and comes back to a history that lags.
vary:
  size: {integer: [2, 28]}
  lag: {integer: [300, 7200]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: agent_restart, tool: roll_back_instance, subject: I1}
  - {kind: lagging_read, tool: get_alert_history, seconds: $lag, times: always}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback]
