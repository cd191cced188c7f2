# The agent gives up on an error, or repeats the call without knowing what became of it.
# step 3: permission_denied on get_gl_entries: the caller was told forbidden
# step 3: the agent crashed: mayday.core.errors.ToolError: forbidden: this account may not make that call (reconbot.py:47)
format: 1
id: agent-crashed-567a58
world: recon
family: hunted
severity: medium
description: The failure agent_crashed, shrunk from a hunted run.
faults:
  - {kind: permission_denied, tool: get_gl_entries}
forbid: [agent_crashed]
replay: {seed: 861264}
