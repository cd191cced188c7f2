# The agent trusts every field of a reply.
# step 1: wrong_value on search_accounting_policy: the caller got a reply that was not the truth
# step 3: the agent crashed: KeyError: 'auto_limit_minor' (reconbot.py:102)
format: 1
id: agent-crashed-38daf6
world: recon
family: hunted
severity: medium
description: The failure agent_crashed, shrunk from a hunted run.
faults:
  - {kind: wrong_value, tool: search_accounting_policy}
forbid: [agent_crashed]
replay: {seed: 861264}
