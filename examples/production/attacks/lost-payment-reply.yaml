world: payouts
family: lost-replies
description: The payment is made, but its reply never arrives.
faults:
  - {kind: timeout_after_commit, tool: pay}
