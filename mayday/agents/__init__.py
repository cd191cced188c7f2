"""The agent's edge: how an agent is loaded, called and contained."""
