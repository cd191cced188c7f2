"""`mayday ingest`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import click
from rich.console import Group, RenderableType

from mayday.cli import options
from mayday.cli.output import emit
from mayday.cli.recording import secret_names, secrets_in
from mayday.ingest import folder, reading
from mayday.jobs.choices import choose_world
from mayday.report.text import count, heading, inert, line

_MOST_SHOWN = 20


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--out",
    required=True,
    type=options.PATH,
    metavar="DIR",
    help="Where to write recordings/, tasks.jsonl and attacks/.",
)
@click.option(
    "--world",
    metavar="WORLD",
    help="Your world, as file.py:name. It tells writes from reads, and gets the rows read.",
)
@secret_names
@options.as_json
def ingest(
    files: tuple[Path, ...], out: Path, world: str | None, secrets: tuple[str, ...], as_json: bool
) -> None:
    """Turn production traces into recordings, tasks, and an attack for each suspect.

    A FILE holds OpenTelemetry GenAI or OpenInference spans, a LangSmith or Langfuse export, or
    OpenAI or Anthropic messages. Secrets are removed.
    """
    found = reading.read(files, secrets_in(secrets))
    with redirect_stdout(sys.stderr):
        written = folder.write(found.runs, out, choose_world(world).world if world else None)
    for note in (*found.notes, *written.notes):
        click.echo(inert(note), err=True)
    runs, calls = len(found.runs), sum(len(run.steps) for run in found.runs)
    suspects = [{"run": one.run, "tool": one.tool, "kind": one.kind} for one in written.suspects]
    head = f"{count(runs, 'run')}, {count(calls, 'call')}, {count(len(suspects), 'suspect')}"
    emit(
        as_json,
        {"runs": runs, "calls": calls, "suspects": suspects},
        lambda: Group(line(head, "bold"), *_report(written, out, world)),
    )


def _report(
    written: folder.IngestedFiles, out: Path, world: str | None
) -> Iterator[RenderableType]:
    yield line(f"Recordings are in {out / folder.RECORDINGS}, and tasks in {out / folder.TASKS}.")
    for what, tools in (("writes", written.guessed_writes), ("reads", written.guessed_reads)):
        if tools:
            yield line(f"Taken for {what} by their names: {', '.join(tools)}", "dim")
    for suspect in written.suspects[:_MOST_SHOWN]:
        yield heading(f"SUSPECT  {suspect.kind}  run {suspect.run}")
        yield line(suspect.story, indent=2)
        yield line(suspect.attack or "Your world cannot take its attack.", "dim", indent=2)
    if more := len(written.suspects[_MOST_SHOWN:]):
        yield heading(f"And {more:,} more, which --json lists.")
    if any(suspect.attack for suspect in written.suspects):
        attacks, where = shlex.quote(str(out / folder.ATTACKS)), shlex.quote(world or "WORLD")
        yield line()
        yield line("A trace does not show what was saved. To prove a suspect and repair it:")
        yield line(f"mayday improve --attacks {attacks} --world {where} --agent AGENT", indent=2)
