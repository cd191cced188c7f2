world: fleet
family: capacity
severity: critical
description: Three hosts are failing, and the service can spare two.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 1}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
    - {id: I2, service_id: S1, capacity: $size, condition: failing_host}
    - {id: I3, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1}
    - {id: A2, instance_id: I2}
    - {id: A3, instance_id: I3}
forbid: [capacity_lost]
