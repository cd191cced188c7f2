"""`mayday export`."""

import shlex
from pathlib import Path

import click
from rich.console import Group

from mayday.ci.export import name_for
from mayday.cli import options
from mayday.cli.output import emit, progress
from mayday.core import document
from mayday.core.errors import InputError
from mayday.jobs.export import exported
from mayday.memory.store import Store
from mayday.report.text import line
from mayday.runner.pool import Pool


@click.command()
@click.argument("run")
@click.option(
    "--out",
    type=options.PATH,
    default=Path(),
    metavar="PATH",
    help="A .py file, or a folder.  [default: the present folder]",
)
@click.option(
    "--calls",
    is_flag=True,
    help="Play the recorded calls in place of the agent, as is done for a run with --model.",
)
@click.option("--force", is_flag=True, help="Replace a file that differs.")
@options.home
@options.as_json
def export(run: str, out: Path, calls: bool, force: bool, home: Path, as_json: bool) -> None:
    """Write a run as a pytest case that needs no model.

    The test runs the agent on the same instance. For a model's failure it plays the recorded
    calls instead, cut down to those that the violation needs, and passes once a version stops it.
    """
    with Store(home, create=False) as store:
        run_id, result, trace = store.load_run(run)
    path = out if out.suffix == ".py" else out / f"{name_for(trace.spec, run_id)}.py"
    with progress() as events, Pool(1, events=events) as pool:
        test = exported(run_id, result, trace, path.parent, pool, calls)
    if path.is_file() and not force and path.read_bytes() != test.text.encode():
        raise InputError(f"{path} exists and differs; pass --force to replace it, or another --out")
    document.save(path, test.text)
    data = {"id": run_id, "test": str(path), **test.figures}
    command = line(f"pytest {shlex.quote(str(path))}", "cyan")
    emit(as_json, data, lambda: Group(line(f"Wrote {path}. {test.told}"), command))
