"""What a world brings to `mayday selfcheck`: planted defects, and a checker written separately."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from mayday.core.calls import Call, Reply, Row
from mayday.core.trace import Change, State, Trace
from mayday.core.world import Books

CHECKER = "the second checker"

Send = Callable[[Call], Reply]
Bend = Callable[[Call, Send, Mapping[str, str]], Reply]
"""Stands between the careful agent and its tools. It is also given the id of each label."""
Tamper = Callable[[Call, Books, datetime], tuple[Reply, Sequence[Change]]]
"""Makes a write in the books' place. It gives the reply, and the changes for the log."""


@dataclass(frozen=True, kw_only=True)
class Defect:
    """Give one of `agent`, `guard` and `simulator`. Without it, `careful` must pass `attack`."""

    story: str
    caught_by: str
    """A check's name, or `CHECKER`."""
    attack: Row = field(default_factory=dict)
    agent: Bend | None = None
    guard: Row | None = None
    """A version. It has fired when one of its interventions leaves a note."""
    simulator: Tamper | None = None


@dataclass(frozen=True)
class Opinion:
    """What the checker makes of a run. It may leave `harmed` and `failed` open, as None."""

    facts: Iterable[str]
    """The final state, rebuilt from the calls, and spelled as `Selfcheck.facts` would."""
    harmed: bool | None
    failed: bool | None


@dataclass(frozen=True, kw_only=True)
class Selfcheck:
    defects: Sequence[Defect]
    """At least one for each check. Those of the simulator, and a crash, are added to them."""
    facts: Callable[[State], Iterable[str]]
    """What matters in a state, as sentences."""
    checker: Callable[[Trace], Opinion]
    """Its trace holds none of the changes that the agent made."""
