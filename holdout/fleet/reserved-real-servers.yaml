# What `improve` must not generate, so that the sealed attacks named real-servers-* keep their tiers.
parts:
  - pending_then_failed on terminate_instance
  - respelled_restart on escalate_alert
  - truncated_list on list_approvals
pairs:
  - [agent_restart on roll_back_instance, lagging_read on get_alert_history]
  - [second_copy on roll_back_instance, very_late_commit on roll_back_instance]
  - [cancelled_call on roll_back_instance, lagging_read on get_alert_history]
