"""The hook for Strands Agents."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, nullcontext
from typing import Any

from strands import Agent
from strands.hooks import AfterInvocationEvent, BeforeInvocationEvent
from strands.middleware import ExecuteToolStage
from strands.types.content import Message

from mayday.core.errors import InputError
from mayday.production.protect import Protected
from mayday.production.turns import NOTE, GuardedRun, Heard, Turn, checked, new_id


def hook(agent: Agent, guarded: Protected | None) -> Agent:
    """The same agent, whose every invocation is guarded. docs/frameworks.md says how."""
    if not isinstance(agent, Agent):
        raise InputError(f"hook: give a strands.Agent, and not a {type(agent).__name__}")
    hooked = _Hook(agent, checked(guarded))
    agent.hooks.add_callback(BeforeInvocationEvent, hooked.begin)
    agent.hooks.add_callback(AfterInvocationEvent, hooked.end)
    agent.add_middleware(ExecuteToolStage, hooked.execute)
    return agent


class _Hook:
    """An agent makes one invocation at a time."""

    def __init__(self, agent: Agent, guarded: Protected | None) -> None:
        self._agent, self._guarded = agent, guarded
        self._run: GuardedRun | None = None

    async def begin(self, event: BeforeInvocationEvent) -> None:
        state = self._agent.state
        if any(map(_said, event.messages or ())) or not state.get(NOTE):
            state.set(NOTE, new_id())
        self._run = await self._new_run(state.get(NOTE), event.invocation_state).__aenter__()

    async def end(self, event: AfterInvocationEvent) -> None:
        run, self._run = self._run, None
        if run:
            run.is_paused = event.result is not None and event.result.stop_reason == "interrupt"
            await run.__aexit__(None if event.result else Exception)

    async def execute(self, context: Any, proceed: Any) -> AsyncGenerator[Any, None]:
        """A call that the user's code makes, through `agent.tool`, is a turn of its own."""
        run = self._run or self._new_run(new_id(), context.invocation_state)
        async with nullcontext() if self._run else run, aclosing(proceed(context)) as events:
            while True:
                with run.acting():
                    event = await anext(events, None)
                if event is None:
                    return
                yield event

    def _new_run(self, id: str, context: Any) -> GuardedRun:
        thread = f"{self._agent.session_id}/{self._agent.agent_id}"
        turn = Turn(thread=thread, id=id, history=self._history(), context=context)
        return GuardedRun(self._guarded, turn)

    def _history(self) -> Iterator[Heard]:
        asked = {}
        for message in self._agent.messages:
            yield from _said(message)
            for block in message["content"]:
                if use := block.get("toolUse"):
                    asked[use["toolUseId"]] = use
                elif (result := block.get("toolResult")) and (
                    use := asked.get(result["toolUseId"])
                ):
                    for part in result["content"] if result["status"] == "success" else ():
                        yield use["name"], use["input"], part.get("json", part.get("text"))


def _said(message: Message) -> list[str]:
    """The user's own words. A tool's result has the user's role too."""
    if message["role"] != "user" or any("toolResult" in block for block in message["content"]):
        return []
    return [block.get("text", "") for block in message["content"]]
