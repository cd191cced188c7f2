"""`mayday show`, `explain` and `replay`: one stored run."""

import os
import shlex
from dataclasses import replace as changed
from functools import partial
from pathlib import Path

import click
from msgspec import to_builtins
from msgspec.structs import replace
from rich.console import Group

from mayday.analysis.analyzer import explained_by_model
from mayday.analysis.finding import analyse, regression_text
from mayday.analysis.lab import Case, Lab
from mayday.analysis.next_step import Adviser
from mayday.attack.loader import Loader
from mayday.campaign.fair import survivable
from mayday.cli import options
from mayday.cli.models import model_options
from mayday.cli.output import emit, exit_status, home_flag, progress
from mayday.cli.recording import show_recording
from mayday.cli.stored import stored_id
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.trace import RunSpec, Trace
from mayday.core.verdict import EDITION
from mayday.core.world import World
from mayday.evaluator.diff import state_diff
from mayday.evaluator.evaluate import evaluate
from mayday.jobs.choices import ChosenAgent, agent_of, choose_version, choose_world
from mayday.jobs.models import ModelOptions, choose_with_model, switchboard, with_analyzer
from mayday.memory.store import Store
from mayday.report import timeline
from mayday.report.next_step import next_step
from mayday.report.runs import Run, batch, headline, run_json
from mayday.report.spending import spending
from mayday.report.text import line
from mayday.runner.pool import Pool
from mayday.runner.switchboard import MODEL_AGENT, Switchboard
from mayday.worlds import BUNDLED

_UNTRIED = "Only experiments that the recording answers were made. For all, pass --model {}"


@click.command()
@click.argument("run")
@click.option(
    "--full", is_flag=True, help="Show every reply whole, and every call of an intervention."
)
@options.home
@options.as_json
def show(run: str, full: bool, home: Path, as_json: bool) -> None:
    """Show a run's steps, its changes to the books, its violations and its score.

    RUN is an id that another command printed, or the start of one; or a recording's file.
    """
    if run.endswith(".jsonl") or os.path.isfile(run):
        return show_recording(Path(run), full, as_json)
    run, _ = stored_id(run, home)
    with Store(home, create=False) as store:
        run_id, result, trace = store.load_run(run)
    stored, spec = Run(run_id, trace.spec, result), trace.spec
    # A user's world is not imported merely to look at a record.
    who = (
        str(agent_of(spec, choose_world(spec.world).world))
        if spec.world in BUNDLED.values()
        else spec.agent
    )
    sources = trace.sources(scripted=who.endswith("(scripted)"))
    data = {**run_json(stored), "diff": state_diff(trace), "sources": sources, "trace": trace}
    emit(as_json, data, lambda: timeline.timeline(stored, trace, who, full))


@click.command()
@click.argument("run")
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Where to save the regression.  [default: in the home]",
)
@model_options(analyzer=True)
@options.workers
@options.timeout
@options.home
@options.as_json
def explain(
    run: str,
    out: Path | None,
    models: ModelOptions,
    workers: int | None,
    timeout: float,
    home: Path,
    as_json: bool,
) -> int:
    """Shrink a failed run, name its root cause and its fix, and save it as a regression.

    The cause comes from running the agent again with each fault and row taken away. With
    --model, a model also explains it and proposes repairs.
    """
    run, _ = stored_id(run, home)
    with Store(home, create=False) as store:
        run_id, result, trace = store.load_run(run)
        stored, spec = Run(run_id, trace.spec, result), trace.spec
        if not result.violations:
            why = "; ".join(result.doubts) or "there is no failure to explain"
            emit(as_json, {**run_json(stored), "cause": None}, lambda: headline(stored, why))
            return exit_status([result])
        board = _board_to_explain(trace, choose_world(spec.world).world, models, home)
        with progress() as events, Pool(workers, timeout, board, events=events) as pool:
            lab = Lab(pool, spec.world, spec.agent).on_trial(spec.trial)
            case, fair = Case(spec.attack, spec.seed), partial(survivable, lab)
            finding = analyse(lab, Loader(lab.world), case, spec.version, result, fair)
            finding = finding and explained_by_model(lab, finding)
        if finding is None:
            if board.stop:
                raise board.stop
            cause = "its code has changed" if lab.agent_hash != spec.agent_hash else "it varies"
            raise InputError(f"the agent no longer fails as in run {run_id}: {cause}")
        (shrunk_run,) = store.save_runs([(finding.result, finding.trace)])
    path = (out or home / "regressions" / lab.world.name) / f"{finding.name}.yaml"
    document.save(path, regression_text(finding, path.parent))
    step = Adviser.of(lab.world, spec.version).open([finding])
    data = {
        "id": run_id,
        **to_builtins(finding.explanation),
        "fair": finding.fair,
        "next_step": step,
        "spend": board.meter.spent,
    }
    report = Group(
        headline(stored),
        timeline.explanation(finding.explanation, finding.fair),
        line(),
        *next_step(step),
        line(),
        *spending(board.meter.spent),
        *([line(_UNTRIED.format(spec.model))] if spec.model and not board.model else []),
        *([line(f"Some experiments were cut short: {board.stop}")] if board.stop else []),
        line(f"Regression: {shlex.quote(str(path))}", "cyan"),
        line(f"mayday show {shrunk_run}{home_flag(home)}", "cyan"),
    )
    emit(as_json, {**data, "regression": str(path), "shrunk_run": shrunk_run}, lambda: report)
    return 0


def _board_to_explain(trace: Trace, world: World, models: ModelOptions, home: Path) -> Switchboard:
    """The agent keeps the model of its run. Any other that is named can only be the analyzer."""
    who = agent_of(trace.spec, world)
    live = models.model == trace.spec.model
    if trace.spec.model and not live:
        board = Switchboard(who.target, meter=models.meter(), is_own=who.is_own)
    else:
        board = switchboard(who, models if live else changed(models, model=None))
    board.recall(trace)
    return with_analyzer(board, models, home)


@click.command()
@click.argument("run")
@options.agent
@options.version
@model_options()
@options.timeout
@options.home
@options.as_json
def replay(
    run: str,
    agent: str | None,
    version: Path | None,
    models: ModelOptions,
    timeout: float,
    home: Path,
    as_json: bool,
) -> int:
    """Run the agent again on the same instance, and say whether it did the same.

    With --agent or --with, try a fix on it. The exit status is that of the new run.
    A model's replies come from the recording; --model answers what the recording cannot.
    RUN may also name a bundled recording of a real model, such as smollm2-openai.
    """
    if run.endswith(".jsonl"):
        raise InputError(f"{run} is a recording; use `mayday recording replay`")
    run, note = stored_id(run, home)
    with Store(home, create=False) as store:
        run_id, before, trace = store.load_run(run)
        spec, world = trace.spec, choose_world(trace.spec.world).world
        who = _agent_to_replay(spec, world, agent, models.model)
        board = switchboard(who, models)
        if who.target == spec.agent:
            replies = board.recall(trace)
            board.in_order = [] if version else replies
        with Pool(1, timeout, board) as pool:
            again = replace(
                spec,
                agent=who.target,
                agent_hash=pool.agent_hash(spec.world, who.target),
                model=board.name,
                version=choose_version(version, world) or spec.version,
            )
            (outcome,) = pool.run([again], "all")
        (new_id,) = store.save_runs([(outcome.result, outcome.trace or trace)])
    made, same = Run(new_id, again, outcome.result), outcome.result.digest == before.digest
    told = f"Reproduced run {run_id}, digest {before.digest}."
    if not same:
        why = (
            f"the agent or its {'version' if again.model == spec.model else 'model'} has changed"
            if again != spec
            else "the agent or the world varies"
        )
        told = f"This differs from run {run_id} ({before.verdict}): {why}."
    data: Row = {"replay_of": run_id, "reproduced": same, "played_from": "the agent"}
    is_same_agent = again.agent_hash == spec.agent_hash or spec.agent.startswith("mayday.")
    if (
        not same
        and before.edition < EDITION
        and is_same_agent
        and not (agent or version or models.model)
    ):
        # Today's guards and ids are not those of the release that made it.
        made = Run(run_id, spec, evaluate(trace, world))
        data |= {"reproduced": made.result.digest == before.digest, "today": new_id}
        data["played_from"] = "its recorded effects"
        told = (
            f"Run {run_id} is from an earlier release, so it was played from its recorded effects. "
            f"Made afresh it differs: run {new_id} ({outcome.result.verdict})."
        )
    notes = [*spending(outcome.result.spend), *map(line, filter(None, (note, told)))]
    report = Group(batch([made], str(who), home_flag(home)), *notes)
    emit(as_json, {**run_json(made), **data}, lambda: report)
    return exit_status([made.result])


def _agent_to_replay(
    spec: RunSpec, world: World, given: str | None, model: str | None
) -> ChosenAgent:
    if given or not model:
        return choose_with_model(given, world, model) if given else agent_of(spec, world)
    who = agent_of(replace(spec, model=""), world)
    bundled = who.target == MODEL_AGENT or who.name in world.agents
    return choose_with_model(who.name if bundled else who.target, world, model)
