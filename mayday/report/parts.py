"""What reports are made of, for terminal, page and Markdown alike. Every string is plain text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from mayday.analysis.explain import Explanation
from mayday.analysis.next_step import NextStep
from mayday.core.money import Money
from mayday.core.seeds import content_hash
from mayday.report.records import Rate

Tone = Literal["good", "bad", "warn", "plain"]

_MOST_IN_AN_ADDRESS = 60


@dataclass(frozen=True)
class NamedRun:
    heading: str
    id: str
    scripted: bool
    """Whether its agent uses no model."""


@dataclass(frozen=True, kw_only=True)
class ListedFinding:
    name: str
    title: str
    check: str
    harm: bool
    severity: str
    at_risk: Sequence[Money]
    status: str
    still: str = ""
    """What goes wrong now. Empty once it is repaired."""
    source: str = ""
    """What found it, and in which agent."""
    attack: str = ""
    """The description of the attack that it came from."""
    faults: Sequence[str] = ()
    terms: Sequence[str] = ()
    """More words that a search finds it by."""
    explanation: Explanation | None = None
    remedy: Sequence[str] = ()
    next_step: NextStep = field(default_factory=NextStep)
    command: str = ""
    """One that gives the next step, where that is not known yet. It lacks the home."""
    remarks: Sequence[str] = ()
    regression: str = ""
    """The attack file that makes it happen again."""
    runs: Sequence[NamedRun]
    """One or two to show side by side."""
    found: NamedRun | None = None
    """The run that `explanation` speaks of. It need not be among `runs`."""

    @property
    def run(self) -> str:
        return (self.found or self.runs[0]).id if self.runs else ""

    @property
    def address(self) -> str:
        """It depends on the name alone, so it is the same in a later report."""
        plain = re.sub(r"[^A-Za-z0-9_-]+", "-", self.name)[:_MOST_IN_AN_ADDRESS]
        return f"finding-{plain}" + f"-{content_hash(ascii(self.name))[:6]}" * (plain != self.name)

    @property
    def is_harmful_now(self) -> bool:
        return self.harm and self.status == "open"


@dataclass(frozen=True)
class Card:
    """One question of the first screen, with its answer."""

    question: str
    figure: str
    lines: Sequence[str]
    tone: Tone = "plain"
    when: str = ""
    """Which agent its figures are of, where a report has two."""
    findings: Sequence[ListedFinding] = ()


@dataclass(frozen=True)
class Figures:
    """One set of runs: `rates` has one for each side, such as before and after."""

    name: str
    note: str
    rates: Sequence[Rate]
    nested: bool = False


@dataclass(frozen=True)
class Anchor:
    """A cell that leads to a place in the page. Other outputs show only its text."""

    text: str
    address: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Command:
    """A cell that is copied whole, so it is never cut short."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class TextTable:
    title: str
    caption: str
    head: Sequence[str]
    rows: Sequence[Sequence[str | Anchor | Command]]
