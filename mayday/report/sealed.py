"""The sealed attacks, once the user has asked to reveal them."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from mayday.report.records import Revealed
from mayday.report.text import heading, table


def sealed_report(revealed: Sequence[Revealed]) -> Iterator[RenderableType]:
    if not revealed:
        return
    rows = [
        (
            one.attack,
            one.tier.replace("_", " "),
            *(f"{old} -> {new} of {one.runs}" for old, new in (one.safe, one.passed)),
            one.seed if one.passed[1] < one.runs else "",
            one.file or "",
        )
        for one in revealed
    ]
    yield heading("The sealed attacks. This request has been recorded")
    yield table(("attack", "tier", "safe", "pass", "failing seed", "file"), rows)
