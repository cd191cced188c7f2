"""Rehearsal: an agent that costs money is hunted and repaired on a stand-in, which is free."""
