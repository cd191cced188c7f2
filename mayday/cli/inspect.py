"""`mayday show`, `explain` and `replay`: one stored run."""

import shlex
from functools import partial
from pathlib import Path

import click
from msgspec import to_builtins
from msgspec.structs import replace
from rich.console import Group

from mayday.analysis.finding import analyse, regression_text
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Loader
from mayday.campaign.fair import survivable
from mayday.cli import options
from mayday.cli.choices import agent_at, choose_agent, choose_version, choose_world
from mayday.cli.output import emit, exit_status, home_flag, progress
from mayday.core import document
from mayday.core.errors import InputError
from mayday.evaluator.diff import state_diff
from mayday.memory.store import Store
from mayday.report import timeline
from mayday.report.runs import Run, batch, headline, run_json
from mayday.report.text import line
from mayday.runner.pool import Pool
from mayday.worlds import BUNDLED


@click.command()
@click.argument("run")
@click.option(
    "--full", is_flag=True, help="Show every reply whole, and every call of an intervention."
)
@options.home
@options.as_json
def show(run: str, full: bool, home: Path, as_json: bool) -> None:
    """Show a run's steps, its changes to the books, its violations and its score.

    RUN is an id that another command printed, or the start of one.
    """
    with Store(home, create=False) as store:
        run_id, result, trace = store.load_run(run)
    stored, spec = Run(run_id, trace.spec, result), trace.spec
    # A user's world is not imported merely to look at a record.
    who = (
        str(agent_at(spec.agent, choose_world(spec.world).world))
        if spec.world in BUNDLED.values()
        else spec.agent
    )
    data = {**run_json(stored), "diff": state_diff(trace), "trace": trace}
    emit(as_json, data, lambda: timeline.timeline(stored, trace, who, full))


@click.command()
@click.argument("run")
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Where to save the regression.  [default: in the home]",
)
@options.workers
@options.timeout
@options.home
@options.as_json
def explain(
    run: str, out: Path | None, workers: int | None, timeout: float, home: Path, as_json: bool
) -> int:
    """Shrink a failed run, name its root cause, and save it as a regression.

    The cause comes from running the agent again with each fault and row taken away.
    """
    with Store(home, create=False) as store, Pool(workers, timeout) as pool:
        run_id, result, trace = store.load_run(run)
        stored, spec = Run(run_id, trace.spec, result), trace.spec
        if not result.violations:
            why = "; ".join(result.doubts) or "there is no failure to explain"
            emit(as_json, {**run_json(stored), "cause": None}, lambda: headline(stored, why))
            return exit_status([result])
        choose_world(spec.world)
        lab = Lab(pool, spec.world, spec.agent)
        with progress(pool):
            case, fair = Case(spec.attack, spec.seed), partial(survivable, lab)
            finding = analyse(lab, Loader(lab.world), case, spec.version, result, fair)
        if finding is None:
            changed = "its code has changed" if lab.agent_hash != spec.agent_hash else "it varies"
            raise InputError(f"the agent no longer fails as in run {run_id}: {changed}")
        (shrunk_run,) = store.save_runs([(finding.result, finding.trace)])
    path = (out or home / "regressions" / lab.world.name) / f"{finding.name}.yaml"
    document.save(path, regression_text(finding))
    data = {"id": run_id, **to_builtins(finding.explanation), "fair": finding.fair}
    report = Group(
        headline(stored),
        timeline.explanation(finding.explanation, finding.fair),
        line(f"Regression: {shlex.quote(str(path))}", "cyan"),
        line(f"mayday show {shrunk_run}{home_flag(home)}", "cyan"),
    )
    emit(as_json, {**data, "regression": str(path), "shrunk_run": shrunk_run}, lambda: report)
    return 0


@click.command()
@click.argument("run")
@options.agent
@options.version
@options.timeout
@options.home
@options.as_json
def replay(
    run: str, agent: str | None, version: Path | None, timeout: float, home: Path, as_json: bool
) -> int:
    """Run the agent again on the same instance, and say whether it did the same.

    With --agent or --with, try a fix on it. The exit status is that of the new run.
    """
    if run.endswith(".jsonl"):
        raise InputError(f"{run} is a recording; use `mayday recording replay`")
    with Store(home, create=False) as store, Pool(1, timeout) as pool:
        run_id, before, trace = store.load_run(run)
        spec, world = trace.spec, choose_world(trace.spec.world).world
        who = choose_agent(agent, world) if agent else agent_at(spec.agent, world)
        again = replace(
            spec,
            agent=who.target,
            agent_hash=pool.agent_hash(spec.world, who.target),
            version=choose_version(version, world) or spec.version,
        )
        (outcome,) = pool.run([again], "all")
        (new_id,) = store.save_runs([(outcome.result, outcome.trace or trace)])
    made, same = Run(new_id, again, outcome.result), outcome.result.digest == before.digest
    told = f"Reproduced run {run_id}, digest {before.digest}."
    if not same:
        why = (
            "the agent or its version has changed"
            if again != spec
            else "the agent or the world varies"
        )
        told = f"This differs from run {run_id} ({before.verdict}): {why}."
    data = {**run_json(made), "replay_of": run_id, "reproduced": same}
    emit(as_json, data, lambda: Group(batch([made], str(who), home_flag(home)), line(told)))
    return exit_status([outcome.result])
