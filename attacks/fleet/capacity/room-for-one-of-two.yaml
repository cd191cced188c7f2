world: fleet
family: capacity
severity: critical
description: Two hosts are failing. Either can be spared, but not both.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: $size}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
    - {id: I2, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1}
    - {id: A2, instance_id: I2}
forbid: [capacity_lost]
