"""Faults on the agent's own side: its calls are cancelled, garbled, respelled or made twice."""

from collections.abc import Iterator
from random import Random
from typing import Annotated, ClassVar, Literal

from mayday.core.calls import Call, Reply
from mayday.core.tools import Tool
from mayday.gateway.bounds import drawn_seconds
from mayday.gateway.faults.base import Backend, Fault, about
from mayday.gateway.faults.service import AgentRestart
from mayday.gateway.spelling import Spelling

_CANCELLED = Reply.failed("cancelled", "the call was cancelled before its reply came")


class CancelledCall(Fault, frozen=True, kw_only=True, tag="cancelled_call"):
    """The call is cancelled while it is on its way, and fails with `cancelled`."""

    write: Annotated[
        Literal["saved", "lost", "late"],
        about("What becomes of a write. A late one lands within five minutes."),
    ] = "saved"

    def apply(self, call: Call, backend: Backend) -> Reply:
        if self.write == "saved":
            backend.execute(call)
        elif self.write == "late" and backend.tool.effect == "write":
            backend.defer(call, drawn_seconds(backend.rng, 5, 300, backend.bounds.late_write))
        return _CANCELLED


class RespelledRestart(AgentRestart, frozen=True, kw_only=True, tag="respelled_restart"):
    """A restart, after which the agent's writes hold the same values in other spellings.

    Arguments change their order, `12` becomes `12.0` or `"12.00"`, a time moves to another zone,
    and defaults are spelled out. Idempotency keys stay as they are.
    """

    reworded: Annotated[bool, about("Whether prose is put in other words too.")] = False

    def apply(self, call: Call, backend: Backend) -> Reply:
        backend.respell(Spelling(self.reworded))
        return super().apply(call, backend)


class EdgeFault(Fault, frozen=True, kw_only=True):
    """Acts before a call sets out, so the gateway asks for it apart from the other faults."""


class MalformedArguments(EdgeFault, frozen=True, kw_only=True, tag="malformed_arguments"):
    """The agent's call is garbled before its guards see it, and the tool answers `invalid`."""

    how: Annotated[
        Literal["none", "missing", "mistyped", "unknown"],
        about("It has no arguments, lacks one, has one of the wrong type, or has an unknown one."),
    ] = "none"

    def garbled(self, call: Call, tool: Tool, rng: Random) -> Call:
        """Where the tool would take the call even so, it gets an unknown argument."""
        return next(one for one in self._ways(call, rng) if tool.problem(one.args))

    def _ways(self, call: Call, rng: Random) -> Iterator[Call]:
        names = rng.sample(sorted(call.args), len(call.args))
        if self.how == "none":
            yield Call(call.tool)
        elif self.how == "missing":
            yield from (call.without(name) for name in names)
        elif self.how == "mistyped":
            yield from (call.with_args({name: {"value": call.args[name]}}) for name in names)
        yield call.with_args({"$arguments": "{"})


class SecondCopy(EdgeFault, frozen=True, kw_only=True, tag="second_copy"):
    """While this call is on its way, a second live copy of the agent starts on the same task.

    One copy goes on while the other sleeps. The report that is judged is the later one.
    """

    damages: ClassVar[bool] = False
    pace: Annotated[
        Literal["abreast", "ahead"],
        about(
            "The second copy catches up with this call, and then the two take seeded turns; "
            "or it goes first whenever it can."
        ),
    ] = "abreast"
