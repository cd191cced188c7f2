"""Runs an agent in a session, and makes a recording of it with the secrets removed."""

import re
from contextlib import ExitStack
from typing import Any

from msgspec import convert, to_builtins
from msgspec.structs import replace

from mayday.agents import python
from mayday.agents.graph import as_agent
from mayday.core.calls import Call, Reply
from mayday.core.secrets import Secrets, names_a_secret
from mayday.core.trace import Ending, Step
from mayday.recording import ambient, models, seal
from mayday.recording.edge import SessionTools
from mayday.recording.holding import Holding
from mayday.recording.records import Recording
from mayday.recording.session import ROLE, Session

_INTERRUPTED = Ending("broken", "it was interrupted")
_PLACE = re.compile(r" \([^()]*:\d+\)$")


def run(agent: python.Agent, session: Session, head: Recording, sealed: ExitStack) -> Recording:
    """`head` gives the task, the seed and the tools. Closing `sealed` arms the real tools again."""
    agent = as_agent(agent, "the agent")
    holding = Holding(head.tools, session)
    with ExitStack() as stack:
        models.capture(stack, session)
        ambient.capture(stack, session, agent, head.seed)
        seal.watch(stack, session)
        if session.strict:
            seal.disarm(stack.enter_context(sealed), head.tools, agent)
        stack.callback(ROLE.reset, ROLE.set("agent"))
        failure = _start(agent, session, head, holding)
        stopped, session.over = session.over, True
    if failure and failure.detail.startswith("KeyboardInterrupt"):
        session.ending = _INTERRUPTED
    left = Ending("broken", f"it was stopped at {session.divergence}") if stopped else None
    ending = session.ending or left or failure or Ending("finished")
    made = replace(head, steps=session.steps, ending=ending, tools=holding.notes)
    return scrubbed(replace(made, unrecorded=tuple(session.unrecorded)), session.secrets)


def _start(
    agent: python.Agent, session: Session, head: Recording, holding: Holding
) -> Ending | None:
    def finished() -> bool:
        return any(step.kind == "finish" and step.told for step in session.steps)

    while True:  # ends, because every restart spends a step
        session.restarting = False
        tools = SessionTools(session, head.tools)
        with holding.around(tools, head.task.context):
            failure = python.start(agent, head.task, tools, finished)
        if session.over or not session.restarting:
            return failure


def pass_on_interrupt(made: Recording) -> None:
    if made.ending == _INTERRUPTED:
        raise KeyboardInterrupt


def same_ending(one: Ending, other: Ending) -> bool:
    """A crash is the same crash after its line has moved."""
    return one.kind == other.kind and _PLACE.sub("", one.detail) == _PLACE.sub("", other.detail)


def scrubbed(made: Recording, secrets: Secrets) -> Recording:
    """Only values are scrubbed, so that no secret, however short, can spoil the structure."""
    said = [(step.asked, step.told) for step in made.steps]
    secrets.learn(to_builtins((made.task, said, made.ending)))
    secrets.learn([_named_by_tool(step) for step in made.steps])

    def clean(value: Any) -> Any:
        fields = {name: secrets.scrub(part) for name, part in to_builtins(value).items()}
        return convert(fields, type(value))

    def told(step: Step) -> Reply | None:
        if step.told is None or step.told.error:
            return step.told and Reply(error=clean(step.told.error))
        ((_, value),) = secrets.scrub(_named_by_tool(step)).items()
        return Reply(value)

    def asked(step: Step) -> Call:
        name = step.asked.tool  # which for a model's API is a path
        return Call(secrets.scrub(name) if "/" in name else name, secrets.scrub(step.asked.args))

    steps = [replace(step, asked=asked(step), told=told(step)) for step in made.steps]
    ending = replace(made.ending, detail=secrets.scrub(made.ending.detail))
    tools = {
        name: replace(
            note, **secrets.conceal({"description": note.description, "schema": note.schema})
        )
        for name, note in made.tools.items()
    }
    return replace(made, task=clean(made.task), tools=tools).with_steps(steps, ending)


def _named_by_tool(step: Step) -> dict[str, Any]:
    """The bare text that `get_password` answers is a password."""
    value = step.told.value if step.told else None
    bare = isinstance(value, str) and names_a_secret(step.asked.tool)
    return {"secret" if bare else "value": value}
