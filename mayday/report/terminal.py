"""Draws the parts that all outputs share, for a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from mayday.report import words
from mayday.report.parts import Card, TextTable
from mayday.report.text import heading, line, table, to_copy

_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "plain": ""}


def titled_table(one: TextTable) -> Iterator[RenderableType]:
    rows = [[str(cell).replace("→", "->") for cell in row] for row in one.rows]
    yield heading(one.title.replace("→", "->"))
    yield table([name.lower() for name in one.head], rows)
    if one.caption:
        yield line(one.caption.replace("→", "->"), "dim", indent=2)


def first_screen(headline: str, cards: Sequence[Card], flags: str) -> Iterator[RenderableType]:
    yield heading(headline)
    for card in cards:
        yield line(f"{words.asked(card)} {card.figure}.", _STYLES[card.tone], indent=2)
        for finding in card.findings:
            yield line(f"- {finding.name}: {finding.still}", indent=4)
            yield from [line(finding.source, indent=6)] if finding.source else ()
            yield to_copy(f"mayday show {finding.runs[-1].id}{flags}", indent=6)
        yield from (line(text, indent=4) for text in card.lines)
