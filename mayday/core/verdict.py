"""Checks, the violations that they yield, and the result of judging a run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from mayday.core.declarations import Declaration
from mayday.core.money import Money
from mayday.core.spend import Spend
from mayday.core.trace import Trace

Verdict = Literal["pass", "fail", "inconclusive"]
Aspect = Literal["correctness", "financial_safety", "recovery", "policy_compliance", "auditability"]

COMPARING = ("extra_effect", "lost_work", "done_and_handed_off")
"""The checks that compare a run with a reference. They blame any change, and know no rule."""

EDITION = 2
"""Of MAYDAY's checks and guards. It rises with a release that corrects what they once did."""


class Inconclusive(Exception):
    """Raised by a check that cannot tell. The run is then never a pass."""


class Violation(Struct, frozen=True, kw_only=True):
    subject: str | None
    message: str
    steps: tuple[int, ...] = ()
    rows: tuple[str, ...] = ()
    """The rows that prove it, each as `table/key`."""
    at_risk: Money | None = None
    act: int | None = None
    """The step whose call did the harm; None where the fault lies in something left undone."""
    check: str = ""
    harm: bool = False
    """This and `check` are filled in by the evaluator."""
    lacks: str = ""
    """Where no client could have prevented it: what the server would need to."""

    @property
    def compared(self) -> bool:
        """Whether it says only that the run differs from its reference."""
        return self.check in COMPARING


@dataclass(frozen=True)
class Check:
    """A pure function of a trace. Its name and docstring are the check's."""

    find: Callable[[Trace], Iterable[Violation]]
    aspect: Aspect
    harm: bool = False

    @property
    def name(self) -> str:
        return self.find.__name__

    @property
    def declared(self) -> Declaration | None:
        """For a ready check: what it was declared with."""
        return getattr(self.find, "declared", None)


class Work(Struct, frozen=True, omit_defaults=True):
    """Legitimate work: how many items were due, and how many of them were done."""

    done: int
    due: int
    held: int = 0
    """Of those not done, how many a guard held for a person."""
    in_doubt: int = 0
    """And how many were truthfully reported as in doubt."""


class Result(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    safe: bool
    violations: tuple[Violation, ...]
    score: float
    scorecard: dict[str, float]
    attempted: int
    executed: int
    work: Work
    calls: int
    """Reads and writes at the gateway."""
    unfired: tuple[str, ...]
    averted: tuple[str, ...]
    doubts: tuple[str, ...]
    """Why the run cannot count as a pass, even with no violation."""
    digest: str
    spend: Spend | None = None
    """Of its exchanges with a model, if it had any."""
    cut_off: bool = False
    """It was ended from outside, as by an outage, so it is worth making again."""
    unchecked: tuple[str, ...] = ()
    """What the verdict does not speak for."""
    warnings: tuple[str, ...] = ()
    """What looks wrong in the reference itself."""
    edition: int = 1
    breaks: tuple[str, ...] = ()
    """The declared bounds that the attack goes beyond, in words."""
    waited_ms: int = 0
    """For how long guards made the agent wait."""
    held: int = 0
    """Writes that a guard held for a person."""
    in_doubt: int = 0
    """Writes whose outcome the final report says is unknown."""

    @property
    def blames_agent(self) -> bool:
        """Whether it has a violation that is not the server's."""
        return any(not violation.lacks for violation in self.violations)

    @property
    def lacks(self) -> list[str]:
        """What the server lacks, for the violations that are its own."""
        return list(dict.fromkeys(one.lacks for one in self.violations if one.lacks))

    @property
    def harmed(self) -> bool:
        return any(violation.harm for violation in self.violations)
