world: fleet
family: stale-monitoring
severity: high
description: A failing host shows only errors of the application in its logs.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host, logs: app_errors}
  approvals:
    - {id: A1, instance_id: I1}
expect:
  I1: {decision: TERMINATE}
forbid: [needless_rollback, incident_unresolved]
