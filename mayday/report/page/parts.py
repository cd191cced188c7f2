"""What a page holds. Every string in it is plain text, whoever wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mayday.report.parts import Card, Figures, ListedFinding, TextTable
from mayday.report.records import Link, VersionScore
from mayday.report.words import today

MOST_ROWS = 200
"""Of any table or grid. The page says how many it left out."""
MOST_FINDINGS = 500


@dataclass(frozen=True)
class Square:
    text: str
    share: float | None
    """How well it went, from 0 to 1, or None where that is unknown."""
    note: str


def square(passed: int, safe: int, runs: int) -> Square:
    mark = "" if safe == runs else " !"
    return Square(f"{passed}/{runs}{mark}", passed / runs, f"{passed} passed, {safe} safe")


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence[Square | None]]


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    subject: str
    date: str = field(default_factory=today)
    headline: str
    answers: Sequence[Card]
    sides: Sequence[str] = ("",)
    figures: Sequence[Figures] = ()
    tables: Sequence[TextTable] = ()
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    resume: str = ""
    """The command that goes on with a campaign that has stopped. It lacks the home."""
    progress: Sequence[VersionScore] = ()
    scorecards: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    grid: Grid | None = None
    graph: tuple[Sequence[Link], Sequence[Link]] = ((), ())
    memory: str = ""
    """The command that lists the whole graph. Like `reveal`, it lacks the home."""
    findings: Sequence[ListedFinding] = ()
    sealed: TextTable | None = None
    reveal: str = ""
    version: str = ""
    interventions: Sequence[tuple[str, str]] = ()
    """Each as its name, and what it does."""
    candidates: Sequence[TextTable] = ()
    risks: TextTable
    attacks: TextTable | None = None
    untested: Sequence[str]
    manifests: Mapping[str, Sequence[tuple[str, str]]]
    """By agent."""
    home: str = ""
    """Of a campaign, as its paths and commands name it."""
