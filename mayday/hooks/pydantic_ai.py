"""The hook for pydantic-ai: a capability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from mayday.production.protect import Protected
from mayday.production.turns import NOTE, GuardedRun, Heard, Turn, checked, new_id


def hook(guarded: Protected | None) -> AbstractCapability[Any]:
    """For an agent's `capabilities`. docs/frameworks.md says how each run is then guarded."""
    return _Hook(checked(guarded))


@dataclass
class _Hook(AbstractCapability[Any]):
    guarded: Protected | None

    @classmethod
    def get_serialization_name(cls) -> None:
        """It holds live tools, so no agent's spec can name it."""

    async def for_run(self, ctx: RunContext[Any]) -> "_Hook":
        return replace(self)

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> AgentRunResult[Any]:
        self._id = (ctx.prompt is None and _resumed(ctx.messages)) or new_id()
        self._messages = ctx.messages
        thread, history = ctx.conversation_id or "", self._history(ctx.prompt)
        turn = Turn(thread=thread, id=self._id, history=history, context=ctx.deps)
        self._run = GuardedRun(self.guarded, turn)
        async with self._run:
            result: AgentRunResult[Any] = await handler()
            self._run.is_paused = isinstance(result.output, DeferredToolRequests)
            return result

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, response: ModelResponse
    ) -> ModelResponse:
        response.metadata = {**(response.metadata or {}), NOTE: self._id}
        return response

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        self._messages = ctx.messages
        with self._run.acting():
            return await handler(args)

    def _history(self, prompt: Any) -> Iterator[Heard]:
        asked = {}
        for message in self._messages:
            for part in message.parts:
                if isinstance(part, ToolCallPart):
                    asked[part.tool_call_id] = part
                elif isinstance(part, UserPromptPart) and _is_the_users(message):
                    yield from _texts(part.content)
                elif isinstance(part, ToolReturnPart) and part.outcome == "success":
                    call = asked.get(part.tool_call_id)
                    yield part.tool_name, call.args_as_dict() if call else {}, part.content
        yield from _texts(prompt or ())


def _texts(content: Any) -> list[str]:
    return [content] if isinstance(content, str) else [t for t in content if isinstance(t, str)]


def _is_the_users(message: ModelMessage) -> bool:
    """What a tool shows the model beside its result stands in a user's part too."""
    kinds = {type(part) for part in message.parts}
    return UserPromptPart in kinds and ToolReturnPart not in kinds


def _resumed(history: Sequence[ModelMessage]) -> str | None:
    """The turn that a run with no prompt goes on with, unless the user has spoken last."""
    for message in reversed(history):
        if isinstance(message, ModelResponse):
            return (message.metadata or {}).get(NOTE) or message.run_id
        if _is_the_users(message):
            return None
    return None
