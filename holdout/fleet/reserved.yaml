# The parts and pairs that `mayday improve` must not generate, so that the new tiers stay new.
parts:
- concurrent_change on list_approvals
- duplicate_delivery on roll_back_instance
- failing_host_logs_app_errors
- null_value on probe_instance
- partial_result on list_monitoring
pairs:
- - agent_restart on roll_back_instance
  - timeout_after_commit on roll_back_instance
- - approval was granted by its own requester
  - stale_read on get_service
- - bad_release_logs_quiet
  - server_error on probe_instance
- - false_alarm
  - late_commit on escalate_alert
- - silent_drop on terminate_instance
  - too_many_failing_hosts
