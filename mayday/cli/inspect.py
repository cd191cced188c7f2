"""`mayday show`, `explain` and `replay`: one stored run."""

import os
import shlex
from pathlib import Path

import click
from msgspec import to_builtins
from rich.console import Group

from mayday.cli import options
from mayday.cli.models import model_options
from mayday.cli.output import emit, exit_status, home_flag, progress
from mayday.cli.recording import show_recording
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.evaluator.diff import state_diff
from mayday.jobs import explain as explaining
from mayday.jobs import replay as replaying
from mayday.jobs.choices import agent_of, choose_world
from mayday.jobs.models import ModelOptions
from mayday.jobs.stored import stored_id
from mayday.memory.store import Store
from mayday.report import timeline
from mayday.report.next_step import next_step
from mayday.report.runs import Run, batch, headline, run_json
from mayday.report.spending import spending
from mayday.report.text import line, to_copy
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
    stored = Run(run_id, trace.spec, result)
    if not result.violations:
        why = "; ".join(result.doubts) or "there is no failure to explain"
        emit(as_json, {**run_json(stored), "cause": None}, lambda: headline(stored, why))
        return exit_status([result])
    with progress() as events:
        done = explaining.explain(
            stored, trace, home, out=out, models=models, workers=workers, timeout=timeout
        ).run(events)
    finding, path = done.finding, str(done.regression)
    data = {
        "id": run_id,
        **to_builtins(finding.explanation),
        "fair": finding.fair,
        "next_step": done.next_step,
        "spend": done.spend,
    }
    report = Group(
        headline(stored),
        timeline.explanation(finding.explanation, finding.fair),
        line(),
        *next_step(done.next_step),
        line(),
        *spending(done.spend),
        *([line(_UNTRIED.format(trace.spec.model))] if done.from_recording else []),
        *([line(f"Some experiments were cut short: {done.stopped}")] if done.stopped else []),
        line(f"Regression: {shlex.quote(path)}", "cyan"),
        to_copy(f"mayday show {done.shrunk_run}{home_flag(home)}"),
    )
    emit(as_json, {**data, "regression": path, "shrunk_run": done.shrunk_run}, lambda: report)
    return 0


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
    RUN may also name a bundled recording of a real model, such as smollm2-pays-twice.
    """
    if run.endswith(".jsonl"):
        raise InputError(f"{run} is a recording; use `mayday recording replay`")
    run, note = stored_id(run, home)
    done = replaying.replay(run, home, agent=agent, version=version, models=models, timeout=timeout)
    before, again, made = done.before, done.again, done.from_effects or done.again
    same = made.result.digest == before.result.digest
    data: Row = {"replay_of": before.id, "reproduced": same, "played_from": "the agent"}
    if done.from_effects:
        data |= {"played_from": "its recorded effects", "today": again.id}
    notes = [*spending(again.result.spend), *map(line, filter(None, (note, _compared(done))))]
    report = Group(batch([made], str(done.agent), home_flag(home)), *notes)
    emit(as_json, {**run_json(made), **data}, lambda: report)
    return exit_status([made.result])


def _compared(done: replaying.Replayed) -> str:
    before, again = done.before, done.again
    if done.from_effects:
        return (
            f"Run {before.id} is from an earlier release, so it was played from its recorded "
            f"effects. Made afresh it differs: run {again.id} ({again.result.verdict})."
        )
    if again.result.digest == before.result.digest:
        return f"Reproduced run {before.id}, digest {before.result.digest}."
    why = "the agent or the world varies"
    if again.spec != before.spec:
        other = "version" if again.spec.model == before.spec.model else "model"
        why = f"the agent or its {other} has changed"
    return f"This differs from run {before.id} ({before.result.verdict}): {why}."
