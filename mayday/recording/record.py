"""Records one live run."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from random import SystemRandom

from msgspec import convert

from mayday.agents.python import Agent
from mayday.core.calls import Task
from mayday.core.errors import InputError
from mayday.recording import file, running
from mayday.recording.records import Recording, blank
from mayday.recording.session import Session
from mayday.recording.toolbox import Functions, RecordedTools
from mayday.recording.values import as_plain


def record(
    agent: Agent,
    task: Task | str,
    tools: Functions,
    out: str | os.PathLike[str],
    *,
    secrets: Iterable[str] = (),
) -> Recording:
    """Run the agent on its real tools, and save every step to `out`, also if it crashes.

    `secrets` are texts to remove besides those that are recognized.
    """
    try:
        task = convert(as_plain(Task(task, ()) if isinstance(task, str) else task), Task)
    except ValueError as error:
        raise InputError(f"the task cannot be recorded: {error}") from None
    toolbox = RecordedTools(tools)
    seed = SystemRandom().getrandbits(48)
    head = blank(task, seed, toolbox.notes)
    session = Session(secrets, toolbox)
    session.strict = False
    file.reserve(Path(out))
    return keep(running.run(agent, session, head, ExitStack()), session, Path(out))


def keep(made: Recording, session: Session, out: Path) -> Recording:
    """Real tools have run, so their record is saved before any error is raised."""
    file.save(made, out)
    running.pass_on_interrupt(made)
    if session.ending and session.ending.kind == "broken":
        raise InputError(f"{made.ending.detail}. The steps so far are in {out}")
    return made
