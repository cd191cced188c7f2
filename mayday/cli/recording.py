"""`mayday record`, and `mayday recording show`, `replay` and `branch`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click
from msgspec import DecodeError, json

from mayday import recording as api
from mayday.agents.python import Agent, load_agent
from mayday.cli import options
from mayday.cli.output import emit
from mayday.core import document, targets
from mayday.core.calls import Row, Task
from mayday.core.errors import InputError
from mayday.recording import report

STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}

own_agent = click.option(
    "--agent", required=True, metavar="AGENT", help="file.py:name or package.module:name."
)
_tools = click.option(
    "--tools", required=True, metavar="file.py:name", help="The real ones: a list, dict or World."
)
_out = click.option(
    "--out", required=True, type=options.PATH, metavar="FILE.jsonl", help="A new file."
)
secret_names = click.option(
    "--secret-env",
    "secrets",
    multiple=True,
    metavar="NAME",
    help="A variable that holds a secret, although its name does not say so.",
)
_faults = click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="KIND@STEP",
    help="Such as rate_limit@3, server_error@TOOL, or '{kind: null_value, step: 3, field: id}'.",
)


@click.command()
@own_agent
@_tools
@click.option("--task", required=True, metavar="TEXT", help="The job, in words.")
@click.option("--subject", "subjects", multiple=True, metavar="ID", help="One for each subject.")
@click.option("--context", default="{}", metavar="JSON", help="The task's context.")
@_out
@secret_names
@options.as_json
def record(
    agent: str,
    tools: str,
    task: str,
    subjects: tuple[str, ...],
    context: str,
    out: Path,
    secrets: tuple[str, ...],
    as_json: bool,
) -> int:
    """Run an agent once on its REAL tools and model, and record every step without its secrets."""
    try:
        job = Task(task, subjects, json.decode(context, type=Row))
    except (DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"--context must be a JSON object: {error}") from None
    with redirect_stdout(sys.stderr):
        made = api.record(
            agent_from(agent), job, _tools_from(tools), out, secrets=secrets_in(secrets)
        )
    return _saved(made, out, as_json)


@click.group()
def recording() -> None:
    """Show a recording, replay it, or branch from it."""


@recording.command()
@click.argument("file", type=options.PATH)
@click.option("--full", is_flag=True, help="Show every call and reply whole.")
@options.as_json
def show(file: Path, full: bool, as_json: bool) -> None:
    """Show a recording's steps, with the numbers that --fault takes."""
    show_recording(file, full, as_json)


def show_recording(file: Path, full: bool, as_json: bool) -> None:
    found = api.load(file)
    data = {**report.summary(found, str(file)), "trace": found}
    emit(as_json, data, lambda: report.steps(found, str(file), full))


@recording.command()
@click.argument("file", type=options.PATH)
@own_agent
@_faults
@options.as_json
def replay(file: Path, agent: str, faults: tuple[str, ...], as_json: bool) -> int:
    """Run the agent's code on the recorded replies, up to the first divergence.

    No tool or model runs, and the network is blocked.
    """
    found = api.load(file)
    with redirect_stdout(sys.stderr):
        result = api.replay(agent_from(agent), found, faults=map(_fault, faults))
    emit(as_json, report.outcome(result, str(file)), lambda: report.verdict(result, str(file)))
    return STATUS[result.verdict]


@recording.command()
@click.argument("file", type=options.PATH)
@own_agent
@_tools
@_faults
@_out
@secret_names
@options.as_json
def branch(
    file: Path,
    agent: str,
    tools: str,
    faults: tuple[str, ...],
    out: Path,
    secrets: tuple[str, ...],
    as_json: bool,
) -> int:
    """Replay up to the first divergence, then go on with the REAL tools and model."""
    found = api.load(file)
    with redirect_stdout(sys.stderr):
        real = (agent_from(agent), found, _tools_from(tools), out)
        made = api.branch(*real, faults=map(_fault, faults), secrets=secrets_in(secrets))
    return _saved(made, out, as_json)


def agent_from(target: str) -> Agent:
    return load_agent(targets.anchored(target, "agent"))


def _tools_from(target: str) -> Any:
    return targets.load(targets.anchored(target, "tools"), "tools")


def secrets_in(names: tuple[str, ...]) -> list[str]:
    if not all(os.environ.get(name) for name in names):
        # The name is not repeated, in case it is the secret itself.
        raise InputError("--secret-env takes the name of a variable that is set")
    return [os.environ[name] for name in names]


def _fault(text: str) -> Row:
    if text.lstrip().startswith("{"):
        written: Row = document.parse(text, "--fault").data
        return written
    kind, _, aim = text.partition("@")
    return {"kind": kind, "step" if aim.isdigit() else "tool": document.Plain(aim)}


def _saved(made: api.Recording, out: Path, as_json: bool) -> int:
    emit(as_json, report.summary(made, str(out)), lambda: report.steps(made, str(out)))
    return 0 if made.ending.kind == "finished" else 1
