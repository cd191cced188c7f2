"""What the user asks of a campaign."""

from dataclasses import dataclass
from pathlib import Path

from mayday.attack.loader import Attack
from mayday.core.calls import Row


@dataclass(frozen=True, kw_only=True)
class Plan:
    agent_name: str
    agent_label: str
    attacks: list[Attack]
    holdout: Path | None
    """With none, the attacks are split by family."""
    holdout_is_bundled: bool = False
    base: Row | None = None
    """The version to start from."""
    seed: int = 0
    rounds: int | None = None
    episodes: int = 0
    """The most runs that each round hunts for."""
    hours: float | None = None
    reserve: bool = True
    leave_out: str | None = None
    """A training family to score on, in place of the sealed set."""
    out: Path | None = None
