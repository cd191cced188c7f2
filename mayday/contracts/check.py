"""Checks an agent against a contract, with its model live and its tools' replies recorded."""

import os
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from difflib import get_close_matches
from pathlib import Path

from msgspec.structs import replace

from mayday.agents.python import Agent
from mayday.contracts.contract import Contract, read_sound
from mayday.contracts.derive import Paths, files_in, finished
from mayday.contracts.monitor import Monitor
from mayday.core import document, paths
from mayday.core.calls import Row
from mayday.core.errors import InputError, Where, unknown
from mayday.core.trace import Trace
from mayday.core.verdict import Verdict
from mayday.recording import models, running
from mayday.recording.records import Divergence, Recording, Replay

_NEAR = 0.85
"""How like an allowed tool's name an unknown one must be, to count as a misspelling."""


def check(
    agent: Agent, contract: str | os.PathLike[str], recordings: Paths = ()
) -> dict[str, Replay]:
    """Run the agent on each recording's task, until one run fails. No real tool runs.

    The recordings are the contract's own, unless others are given. The result is by their paths.
    """
    path = Path(contract)
    terms = read_sound(path)
    files = files_in(recordings) or files_in(path.parent / name for name in terms.recordings)
    if not files:
        raise InputError(f"{path} names no recordings to take the tools' replies from")
    runs = [finished(file) for file in files]
    _check_names(terms, runs, path)
    results: dict[str, Replay] = {}
    for file, recorded in zip(files, runs, strict=True):
        monitor = Monitor(terms, recorded, runs)
        made = running.run(agent, monitor, recorded, ExitStack())
        running.pass_on_interrupt(made)
        results[str(file)] = result = _judged(monitor, made)
        if result.verdict == "fail":
            break
    return results


def _check_names(terms: Contract, runs: Sequence[Recording], path: Path) -> None:
    """A misspelt ban would forbid nothing. One on a tool that is still to be added is fine."""
    tools = {name: note for run in runs for name, note in run.tools.items()}
    allowed = [*terms.requires, *terms.permits]
    named: dict[Where, tuple[str, Collection[str]]] = {
        **{("forbids", n): (ban.tool, ban.args) for n, ban in enumerate(terms.bans)},
        **{("ignores", tool): (tool, args) for tool, args in terms.ignores.items()},
    }
    with document.read(path).located():
        for where, (tool, args) in named.items():
            schema = tools[tool].schema if tool in tools else None
            if schema is None and (args or get_close_matches(tool, allowed, 1, _NEAR)):
                raise InputError(unknown("tool", tool, tools), where)
            for problem in filter(None, (_unknown_argument(path, schema or {}) for path in args)):
                raise InputError(problem, where)


def _unknown_argument(path: str, schema: Row) -> str | None:
    """A path is followed as far as the schema describes it."""
    for step in (path,) if path in schema.get("properties", ()) else paths.steps(path):
        if step in (paths.EACH_ITEM, paths.EACH_VALUE):
            part = schema.get("items" if step == paths.EACH_ITEM else "additionalProperties")
        elif (known := schema.get("properties")) is None:
            return None
        elif (part := known.get(step)) is None:
            takes_any = schema.get("additionalProperties") is True
            return None if takes_any else unknown("argument", step, known)
        schema = part if isinstance(part, dict) else {}
    return None


def _judged(monitor: Monitor, made: Recording) -> Replay:
    left = monitor.first_divergence()
    if left:
        left = replace(left, message=monitor.secrets.scrub(left.message))
    verdict, message = _verdict(left, made, monitor.ended)
    return Replay(verdict=verdict, message=message, divergence=left, run=made)


def _verdict(left: Divergence | None, made: Trace, ended: bool) -> tuple[Verdict, str]:
    asked = [step for step in made.steps if step.kind == "model"]
    outage = bool(asked) and models.failed(asked[-1].told)
    undone = left is None or (ended and left.step >= len(made.steps) and left.kind == "missing")
    if outage and undone and (left or made.ending.kind != "finished"):
        return "inconclusive", "The model did not answer, so the run shows nothing."
    if left:
        return "inconclusive" if left.kind == "unrecorded" else "fail", str(left)
    if made.ending.kind != "finished":
        verdict: Verdict = "inconclusive" if made.ending.kind == "broken" else "fail"
        return verdict, f"The agent failed after step {len(made.steps)}: {made.ending.detail}"
    return "pass", f"The contract holds over {len(made.steps)} steps."
