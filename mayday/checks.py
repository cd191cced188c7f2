"""Ready business-rule checks, for `World.check`."""

from mayday.sdk.checks import approval, at_most_once, cap, conserved, ownership

__all__ = ["approval", "at_most_once", "cap", "conserved", "ownership"]
