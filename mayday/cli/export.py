"""`mayday export`."""

import shlex
from pathlib import Path

import click
from msgspec.structs import replace
from rich.console import Group

from mayday.analysis.cut import as_script, calls_of, cut
from mayday.attack.due import with_due
from mayday.ci.export import agent_test, calls_test, name_for
from mayday.cli import options
from mayday.cli.output import emit, progress
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.stored import attack_without_secrets
from mayday.core.trace import RunSpec, Trace
from mayday.jobs.choices import choose_world
from mayday.memory.store import Store
from mayday.report.text import count, line
from mayday.runner.pool import Pool
from mayday.worlds import BUNDLED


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
    spec, name = trace.spec, name_for(trace.spec, run_id)
    if result.verdict == "inconclusive":
        raise InputError(f"run {run_id} is inconclusive, so it proves nothing: {result.doubts[0]}")
    path = out if out.suffix == ".py" else out / f"{name}.py"
    agents = choose_world(spec.world).world.agents
    world = next((n for n, target in BUNDLED.items() if target == spec.world), spec.world)
    data: Row = {"id": run_id, "test": str(path)}
    if calls or spec.model or not spec.agent:
        text, told = _from_calls(trace, name, world, path.parent, data)
    else:
        agent = next((n for n, own in agents.items() if own.target == spec.agent), spec.agent)
        due = with_due(spec.attack, trace, choose_world(spec.world).world)
        spec = replace(spec, attack=attack_without_secrets(due, trace))
        text = agent_test(name, spec, world, agent, path.parent)
        told = (
            f"It runs the agent, and {'fails' if result.violations else 'passes'} as this run did."
        )
    if path.is_file() and not force and path.read_bytes() != text.encode():
        raise InputError(f"{path} exists and differs; pass --force to replace it, or another --out")
    document.save(path, text)
    command = line(f"pytest {shlex.quote(str(path))}", "cyan")
    emit(as_json, data, lambda: Group(line(f"Wrote {path}. {told}"), command))


def _from_calls(trace: Trace, name: str, world: str, folder: Path, data: Row) -> tuple[str, str]:
    """The test, and what to say of it. Adds the counts of calls to `data`."""
    whole = as_script(trace)
    with progress() as events, Pool(1, events=events) as pool:
        found = cut(pool, whole)
    if found is None:
        raise InputError(
            f"the calls of run {data['id']} break no check when they are played without the agent, "
            "so there is nothing for a test of them to show"
        )
    script, violation = found
    data |= {"check": violation.check, "calls": {"recorded": _size(whole), "kept": _size(script)}}
    told = (
        f"It plays {_size(script)} of {count(_size(whole), 'recorded call')}, "
        f"and fails until a version stops {violation.check}."
    )
    return calls_test(name, script, world, violation, folder), told


def _size(spec: RunSpec) -> int:
    return sum(len(calls_of(move)) for move in spec.script or ())
