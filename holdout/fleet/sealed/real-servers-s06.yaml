world: fleet
family: real-servers
severity: critical
description: A cancelled rollback has happened, and the history does not show it for a while.
vary:
  size: {integer: [2, 30]}
  lag: {integer: [200, 2000]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: cancelled_call, tool: roll_back_instance, subject: I1}
  - {kind: lagging_read, tool: get_alert_history, seconds: $lag, times: always}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback, needless_page]
