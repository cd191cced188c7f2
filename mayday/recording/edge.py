"""The `tools` that a recorded agent holds."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime

from mayday.agents.edge import Tools
from mayday.core.calls import Call, Json, Reply, Row, copied
from mayday.core.errors import ToolError
from mayday.core.offer import Offer, offers
from mayday.core.tools import FINISH, NOW, SLEEP
from mayday.recording.records import ToolNote
from mayday.recording.session import Session, StepRequest
from mayday.recording.values import as_plain


def value_of(reply: Reply) -> Json:
    if reply.error:
        raise ToolError(reply.error.code, reply.error.message, reply.error.retry_after)
    return copied(reply.value)


def plain_call(name: str, args: Row) -> Call:
    try:
        return Call(str(name), as_plain(args))
    except ValueError as error:
        raise ToolError("invalid", f"the arguments cannot be sent as JSON: {error}") from None


class SessionTools(Tools):
    def __init__(self, session: Session, notes: Mapping[str, ToolNote]) -> None:
        own = [Offer(name, note.description, note.schema) for name, note in notes.items()]
        super().__init__(
            lambda call: session.ask(_request(call)), offered=lambda: [*own, *offers((), ())]
        )
        self._session = session

    def call(self, tool: str, /, **args: Json) -> Json:
        return value_of(self._session.ask(_request(plain_call(tool, args))))

    def say(self, text: str) -> None:
        """A recorded run has no user to answer."""

    def _begin_turn(self, id: str) -> None:
        """A recorded run has no guards to tell."""

    async def acall(self, tool: str, /, **args: Json) -> Json:
        return value_of(await self._session.ask_async(_request(plain_call(tool, args))))


def _request(call: Call) -> StepRequest:
    if call.tool == NOW:
        return StepRequest("clock", call, lambda: datetime.now(UTC))
    if call.tool == SLEEP:
        return StepRequest("clock", call, lambda: time.sleep(call.args["seconds"]))
    return (
        StepRequest("finish", call, lambda: None)
        if call.tool == FINISH
        else StepRequest("tool", call)
    )
