"""`mayday watched`: how often the conditions that only watch would have stopped a write."""

import json
from pathlib import Path

import click
from msgspec import to_builtins

from mayday.production.watching import tally
from mayday.report.text import count, inert


@click.command()
@click.argument("logs", nargs=-1, required=True, metavar="LOG...", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def watched(logs: tuple[Path, ...], as_json: bool) -> None:
    """Count how often each watching condition would have stopped a write, in `protect`'s logs."""
    found = tally(logs)
    if as_json:
        click.echo(json.dumps(to_builtins(found), indent=2))
        return
    lines = [
        f"{one.tool}: {one.fired:,} of {count(one.calls, 'call')}: {one.note}"
        for one in found.notes
    ]
    lines = lines or [f"No watching condition was broken in {count(found.calls, 'call')}."]
    lines += [f"Skipped {count(found.skipped, 'line')} of another kind."] * bool(found.skipped)
    click.echo("\n".join(map(inert, lines)))
