"""Findings' next steps, for a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from mayday.analysis.next_step import NextStep
from mayday.report.records import FindingRecord
from mayday.report.text import line


def next_step(step: NextStep, indent: int = 0) -> Iterator[RenderableType]:
    for title, lines in step.parts():
        yield line(title, "bold", indent)
        yield from (line(f"- {text}", indent=indent + 2) for text in lines)


def next_steps(findings: Sequence[FindingRecord]) -> Iterator[RenderableType]:
    for one in (one for one in findings if one.next_step.parts()):
        yield line()
        yield line(f"{one.name}, {one.counted}: {one.explanation.title}", indent=2)
        yield from next_step(one.next_step, 4)
