"""`mayday verify`."""

from collections.abc import Iterator
from pathlib import Path

import click
from rich.console import Group, RenderableType

from mayday.cli import options
from mayday.cli.output import emit
from mayday.jobs.choices import choose_world
from mayday.memory.audit import Audit, audit
from mayday.memory.store import Store
from mayday.report.text import count, line

_SHOWN = 50


@click.command()
@click.argument("runs", nargs=-1)
@options.home
@options.as_json
def verify(runs: tuple[str, ...], home: Path, as_json: bool) -> int:
    """Judge every stored trace again, or those of RUNS, and compare with what was stored.

    No agent runs and no model is called. A world of your own is imported, for its checks. The exit
    status is 1 if a run differs, is damaged or is missing, and 3 if one could not be checked. A
    sound trace from an earlier release, whose verdict today's checks correct, is only listed.
    """
    with Store(home, create=False) as store:
        found = audit(store, runs, lambda target: choose_world(target).world)
    emit(as_json, found, lambda: Group(*_lines(found)))
    return 1 if found.differing else 3 if found.unchecked else 0


def _lines(found: Audit) -> Iterator[RenderableType]:
    for word, style, runs in (
        ("DIFFERS", "bold red", found.differing),
        ("CORRECTED", "cyan", found.corrected),
        ("UNCHECKED", "yellow", found.unchecked),
    ):
        yield from (line(f"{word}  {one.run}  {one.reason}", style) for one in runs[:_SHOWN])
        if len(runs) > _SHOWN:
            yield line(f"and {len(runs) - _SHOWN:,} more")
    yield line(
        f"{count(found.runs, 'run')}: {found.agreeing:,} judged again with the same result, "
        f"{len(found.corrected):,} corrected by today's checks, "
        f"{len(found.differing):,} differing, and {len(found.unchecked):,} unchecked",
        "bold",
    )
