"""The sealed attacks in a terminal, once the user has asked to reveal them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.console import RenderableType

from mayday.report.records import CampaignRecord, Revealed
from mayday.report.tables import sealed_table
from mayday.report.terminal import titled_table
from mayday.report.text import heading, to_copy


def sealed_report(
    record: CampaignRecord, revealed: Sequence[Revealed], flags: str
) -> Iterator[RenderableType]:
    if not revealed:
        return
    whole = sealed_table(record, revealed, flags)
    # A command that is folded into a column cannot be copied.
    rows = [row[:-1] for row in whole.rows]
    yield from titled_table(replace(whole, head=whole.head[:-1], rows=rows))
    if commands := [row[-1] for row in whole.rows if row[-1]]:
        yield heading("The worst run of each that still fails")
        yield from (to_copy(command, indent=2) for command in commands)
