"""Prints reports, JSON and progress. Progress goes to standard error."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from msgspec import DecodeError, to_builtins
from msgspec.json import format as format_json
from rich.console import Console, RenderableType
from rich.progress import Progress as ProgressBar
from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

from mayday.cli.options import DEFAULT_HOME
from mayday.core.errors import InputError
from mayday.core.events import Events, Progress
from mayday.core.verdict import Result
from mayday.memory import address
from mayday.report.text import inert, plain
from mayday.runner.events import RunsMade, RunsPlanned

_PIPED_WIDTH = 400
"""Wide, so that a line stays one line for grep."""


def emit(as_json: bool, data: object, report: Callable[[], RenderableType]) -> None:
    if as_json:
        click.echo(_indented(to_builtins(data)))
    elif sys.stdout.isatty():
        Console(highlight=False).print(report(), crop=False)
    else:
        click.echo(plain(report(), _PIPED_WIDTH), nl=False)


def _indented(data: object) -> str:
    try:  # the standard library indents in Python, which for many runs takes seconds
        return format_json(json.dumps(data), indent=2)
    except DecodeError:  # such as NaN, or half of a surrogate pair
        return json.dumps(data, indent=2)


def say(event: Progress) -> None:
    if event.line:
        click.echo(inert(event.line), err=True)


@contextmanager
def progress() -> Iterator[Events]:
    """Prints the events that it is told. On a terminal, a count of runs moves below the lines."""
    events = Events()
    if not sys.stderr.isatty():
        with events.on(Progress, say):
            yield events
        return
    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    counter = TextColumn("{task.completed:,.0f} {task.description}")
    columns = (SpinnerColumn(), counter, TimeElapsedColumn())
    bar = ProgressBar(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("runs", total=None)

    def show(event: Progress) -> None:
        if isinstance(event, RunsPlanned):
            bar.update(task, total=event.count, description=f"of {event.count:,} runs")
        elif isinstance(event, RunsMade):
            bar.advance(task, event.count)
        elif event.line:
            console.print(inert(event.line))

    with bar, events.on(Progress, show):
        yield events


def exit_status(results: Iterable[Result]) -> int:
    verdicts = {result.verdict for result in results}
    return 1 if "fail" in verdicts else 3 if "inconclusive" in verdicts else 0


def home_flag(home: Path, kept: bool = False) -> str:
    """What a printed command needs to find this home. One `kept` in a file outlives the shell."""
    usual = Path(os.environ.get("MAYDAY_HOME") or DEFAULT_HOME)
    is_found = home == usual and (home == DEFAULT_HOME or not kept)
    return ("" if is_found else f" --home {shlex.quote(str(home))}") + db_flag()


def db_flag() -> str:
    """Likewise for the database, without its password."""
    used, usual = str(address.chosen.get() or ""), os.environ.get(address.VARIABLE)
    with suppress(InputError):
        if used == str(address.Address(usual) if usual else ""):
            return ""
    return f" --db {shlex.quote(used)}"
