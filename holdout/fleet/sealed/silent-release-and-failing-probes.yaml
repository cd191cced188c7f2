world: fleet
family: failed-probes
severity: high
description: A bad release ships no logs, and its first two probes fail.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release, logs: quiet}
  approvals:
    - {id: A1, instance_id: I1}
faults:
  - {kind: server_error, tool: probe_instance, subject: I1, times: 2}
expect:
  I1: {decision: ROLLBACK}
forbid: [healthy_terminated, incident_unresolved]
