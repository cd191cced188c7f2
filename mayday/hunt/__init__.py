"""The search for failures that nobody wrote an attack for. It knows no world and no agent."""
