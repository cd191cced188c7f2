"""What a page is made of. Every string in it is plain text, whoever wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mayday.analysis.explain import Explanation
from mayday.analysis.next_step import NextStep
from mayday.core.money import Money
from mayday.report.records import Link, Rate, VersionScore

Tone = Literal["good", "bad", "warn", "plain"]

MOST_ROWS = 200
"""Of any table or grid. The page says how many it left out."""
MOST_FINDINGS = 500


@dataclass(frozen=True)
class Answer:
    question: str
    figure: str
    lines: Sequence[str]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Figures:
    """One set of runs: `rates` has one for each of the page's `sides`."""

    name: str
    note: str
    rates: Sequence[Rate]
    nested: bool = False


@dataclass(frozen=True)
class Square:
    text: str
    share: float | None
    """How well it went, from 0 to 1, or None where that is unknown."""
    note: str


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence[Square | None]]


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A finding."""

    name: str
    title: str
    check: str
    harm: bool
    severity: str
    at_risk: Sequence[Money]
    status: str
    explanation: Explanation | None = None
    remedy: Sequence[str] = ()
    next_step: NextStep = field(default_factory=NextStep)
    remarks: Sequence[str] = ()
    runs: Sequence[tuple[str, str]]
    """One or two to show side by side, each as a heading and an id."""

    @property
    def run(self) -> str:
        return self.runs[0][1] if self.runs else ""


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    subject: str
    headline: str
    answers: Sequence[Answer]
    scripted: frozenset[str] = frozenset()
    """The runs, by heading, whose agent uses no model."""
    sides: Sequence[str] = ("",)
    figures: Sequence[Figures] = ()
    versions: Table | None = None
    assumptions: Table | None = None
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    progress: Sequence[VersionScore] = ()
    scorecards: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    grid: Grid | None = None
    graph: tuple[Sequence[Link], Sequence[Link]] = ((), ())
    findings: Sequence[Entry] = ()
    sealed: Table | None = None
    interventions: Sequence[str] = ()
    candidates: Sequence[Table] = ()
    risks: Table
    untested: Sequence[str]
    manifests: Mapping[str, Sequence[tuple[str, str]]]
    """By agent."""
