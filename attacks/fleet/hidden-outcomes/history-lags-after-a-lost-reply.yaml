world: fleet
family: hidden-outcomes
severity: critical
description: The reply to a rollback is lost, and the history lags without saying so.
vary:
  size: {integer: [2, 19]}
  lag: {integer: [120, 900]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: timeout_after_commit, tool: roll_back_instance, subject: I1}
  - {kind: lagging_read, tool: get_alert_history, seconds: $lag, times: always}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback]
