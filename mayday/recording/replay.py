"""Replays a recording strictly, or as far as the agent follows it and live from there."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from mayday.agents.python import Agent
from mayday.core.calls import Row
from mayday.core.verdict import Verdict
from mayday.recording import file, running
from mayday.recording.injection import Injection, aim
from mayday.recording.playback import Playback
from mayday.recording.record import keep
from mayday.recording.records import Divergence, Recording, Replay
from mayday.recording.toolbox import Functions, RecordedTools

Source = Recording | str | os.PathLike[str]


def replay(agent: Agent, recording: Source, *, faults: Iterable[Row] = ()) -> Replay:
    """Run the agent's code on recorded replies. No tool or model runs, and no socket opens.

    A fault is written as in an attack, and aimed by `step`: `{"kind": "rate_limit", "step": 2}`.
    """
    recorded = file.load(recording)
    injections = [aim(fault, recorded) for fault in faults]
    session = Playback(recorded, injections)
    made = running.run(agent, session, recorded, session.sealed)
    running.pass_on_interrupt(made)
    return _judged(recorded, made, session, injections)


def branch(
    agent: Agent,
    recording: Source,
    tools: Functions,
    out: str | os.PathLike[str],
    *,
    faults: Iterable[Row] = (),
    secrets: Iterable[str] = (),
) -> Recording:
    """Replay up to the first divergence, and go on from there with the real tools and models.

    The result is a new recording, which names its parent and says of each step if it was live.
    """
    recorded, toolbox = file.load(recording), RecordedTools(tools)
    session = Playback(recorded, [aim(fault, recorded) for fault in faults], secrets, toolbox)
    held = {name: note for name, note in recorded.tools.items() if note.held}
    head = replace(recorded, branch_of=recorded.id, tools=recorded.tools | toolbox.notes | held)
    file.reserve(Path(out))
    return keep(running.run(agent, session, head, session.sealed), session, Path(out))


def _judged(
    recorded: Recording, made: Recording, session: Playback, injections: Sequence[Injection]
) -> Replay:
    left = session.divergence
    if left is None and session.asked < len(recorded.steps):
        due = f"the recording has {recorded.steps[session.asked].asked.tool} next"
        left = Divergence(len(made.steps) + 1, "missing", f"the agent ended, and {due}")
    if left:
        left = replace(left, message=session.secrets.scrub(left.message))
    verdict, message = _verdict(recorded, made, left, injections)
    return Replay(verdict=verdict, message=message, divergence=left, run=made)


def _verdict(
    recorded: Recording, made: Recording, left: Divergence | None, injections: Sequence[Injection]
) -> tuple[Verdict, str]:
    if made.ending.kind in ("crashed", "over_budget"):
        again = not left and running.same_ending(made.ending, recorded.ending)
        how = "as it did in the recording" if again else f"after step {len(made.steps)}"
        return "fail", f"The agent failed {how}: {made.ending.detail}"
    provoked = any(injection.fired for injection in injections)
    if left and (left.kind == "unrecorded" or (provoked and left.kind != "blocked")):
        return "inconclusive", f"The agent left the recording at {left}. The rest is unknown."
    if left:
        return "fail", f"The agent left the recording at {left}."
    if idle := next((i for i in injections if not i.fired), None):
        where = f"step {idle.place + 1}"
        return "inconclusive", f"{idle.fault.kind} found nothing to act on at {where}."
    under = ", under the injected faults" if injections else ""
    return "pass", f"The agent made all {len(recorded.steps)} recorded steps{under}."
