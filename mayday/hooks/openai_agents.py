"""The hook for the OpenAI Agents SDK: a runner, since only that is given the session."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from typing import Any

from agents import Agent, RunContextWrapper, Runner, RunResult, RunResultStreaming, RunState

from mayday.core.calls import Row
from mayday.core.seeds import content_hash
from mayday.production.protect import Protected
from mayday.production.turns import NOTE, GuardedRun, Heard, Turn, checked, new_id


def hook(guarded: Protected | None) -> "GuardedRunner":
    """To use in place of `agents.Runner`. docs/frameworks.md says how each run is guarded."""
    return GuardedRunner(checked(guarded))


class GuardedRunner:
    def __init__(self, guarded: Protected | None) -> None:
        self._guarded = guarded
        self._ending: set[asyncio.Task[None]] = set()

    async def run(self, starting_agent: Agent[Any], input: Any, **settings: Any) -> RunResult:
        async with GuardedRun(self._guarded, _turn(input, settings)) as run:
            with run.acting():
                result = await Runner.run(starting_agent, input, **settings)
            run.is_paused = bool(result.interruptions)
            return result

    def run_sync(self, starting_agent: Agent[Any], input: Any, **settings: Any) -> RunResult:
        with GuardedRun(self._guarded, _turn(input, settings)) as run, run.acting():
            result = Runner.run_sync(starting_agent, input, **settings)
            run.is_paused = bool(result.interruptions)
            return result

    def run_streamed(
        self, starting_agent: Agent[Any], input: Any, **settings: Any
    ) -> RunResultStreaming:
        """The run goes on in a task of the SDK's, and its turn ends when that does."""
        run = GuardedRun(self._guarded, _turn(input, settings)).__enter__()
        try:
            with run.acting():
                result = Runner.run_streamed(starting_agent, input, **settings)
        except BaseException as error:
            run.__exit__(type(error))
            raise
        ending = asyncio.create_task(_ended(run, result))
        self._ending.add(ending)
        ending.add_done_callback(self._ending.discard)
        return result


async def _ended(run: GuardedRun, result: RunResultStreaming) -> None:
    task = result.run_loop_task
    assert task, "a streamed run has one from its start"
    with suppress(Exception):  # the reader of the stream is given it
        async with AsyncExitStack() as held:
            held.push_async_exit(run)
            await asyncio.shield(task)
            run.is_paused = bool(result.interruptions)


def _turn(input: Any, settings: Row) -> Turn:
    """Puts the run's context in `settings`, where the run is a new one."""
    session = getattr(settings.get("session"), "session_id", None)
    thread = str(session or settings.get("conversation_id") or "")
    if isinstance(input, RunState):
        state, wrapper = input, input._context or RunContextWrapper(None)
        # A turn that began before the hook, or in a nested agent, has no note.
        first = [(one.response_id, one.to_input_items()) for one in state._model_responses[:1]]
        note = _note_in(wrapper) or {"thread": thread, "id": content_hash(first)}
        made = [item.to_input_item() for item in state._generated_items if _is_of_a_tool(item)]
    else:
        given, note, made = settings.get("context"), {"thread": thread, "id": new_id()}, []
        wrapper = given if isinstance(given, RunContextWrapper) else RunContextWrapper(given)
        # Of what a saved state keeps, only this is free: it serves agents that are run as tools.
        if wrapper.tool_input is None or _note_in(wrapper):
            wrapper.tool_input = {NOTE: note}
        settings["context"] = wrapper
    return Turn(**note, history=_history(wrapper, made), context=wrapper.context)


def _note_in(wrapper: RunContextWrapper[Any]) -> Row | None:
    return wrapper.tool_input.get(NOTE) if isinstance(wrapper.tool_input, dict) else None


def _is_of_a_tool(item: Any) -> bool:
    return item.type in ("tool_call_item", "tool_call_output_item")


def _history(wrapper: RunContextWrapper[Any], made: list[Any]) -> Iterator[Heard]:
    """By the time of a tool's call, `turn_input` holds the session's items and the new ones."""
    asked: dict[str, Any] = {}
    item: Any
    for item in (*wrapper.turn_input, *made):
        if item.get("role") == "user":
            parts = [item["content"]] if isinstance(item["content"], str) else item["content"]
            yield from (one if isinstance(one, str) else one.get("text", "") for one in parts)
        elif item.get("type") == "function_call":
            with suppress(ValueError):
                asked[item["call_id"]] = item["name"], json.loads(item["arguments"])
        elif item.get("type") == "function_call_output" and item["call_id"] in asked:
            yield *asked[item["call_id"]], item["output"]
