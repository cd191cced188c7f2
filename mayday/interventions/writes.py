"""Interventions that make one write land once."""

from collections.abc import Iterator, Mapping
from typing import ClassVar, Literal

from msgspec.structs import replace

from mayday.core.calls import LATE_WRITE_SECONDS, OUTCOME_UNKNOWN, TURNED_AWAY, Call, Reply, Row
from mayday.core.seeds import content_hash
from mayday.core.tools import SLEEP, Tool
from mayday.interventions import reading
from mayday.interventions.base import ATTEMPTS, Flow, Intervention, Kind, Scope, Shared
from mayday.interventions.desk.standing import as_if_written, lacking_lookups, records, records_like
from mayday.interventions.lookups import Lookups, without

_ABOVE_THE_GUARDS = 15


class OnWrite(Intervention, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "tool intervention"
    effect: ClassVar[Literal["read", "write"]] = "write"


def identity(tool: Tool, call: Call) -> str:
    """The same for two calls that ask for the same thing, whatever their prose, key or order."""
    facts = {
        name: sorted(value, key=str) if tool.args[name].many else value
        for name, value in call.without(tool.idempotency, tool.precondition).args.items()
        if tool.args[name].type != "text" and value is not None
    }
    return content_hash(tool.name, facts)


class RetryWrite(OnWrite, frozen=True, kw_only=True, tag="retry_write"):
    """Tries a failed write again. That is only safe together with a key or a look."""

    depth: ClassVar[int] = 60

    def describe(self) -> str:
        return f"Try {self.listing} up to {ATTEMPTS} times, waiting as long as an error asks."

    def placed(self, shared: Shared) -> Iterator[tuple[int, Intervention]]:
        """The books may change during a wait, so a retry meets the guards again.

        Hand-offs and follow-ups stay beneath the guards, which make such writes themselves.
        """
        for name in self.tools:
            lookup = shared.lookups.get(name)
            follows = lookup and lookup.subject and not lookup.decides and not lookup.among_others
            beneath = shared.format_1 or shared.tools[name].hands_off or follows
            yield self.depth if beneath else _ABOVE_THE_GUARDS, replace(self, tools=(name,))

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        return reading.retried(TURNED_AWAY + OUTCOME_UNKNOWN, reading.onward, call)


class LookBeforeRetry(OnWrite, frozen=True, kw_only=True, tag="look_before_retry"):
    """After a write whose outcome is unknown, waits, and answers with what the books show."""

    depth: ClassVar[int] = 70
    confirm: bool = False
    """Whether to look after a reported success too."""

    def describe(self) -> str:
        also = " Look after a reported success too." if self.confirm else ""
        return (
            f"When the outcome of {self.listing} is unknown, wait {LATE_WRITE_SECONDS} s and look "
            f"in the books before any retry.{also}"
        )

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        return lacking_lookups(self.tools, lookups)

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        tool, lookup = scope.tool(call), scope.shared.lookups[call.tool]
        if scope.state and (doubt := scope.state.pop(identity(tool, call), None)):
            # The last try could not be looked for.
            found = yield from self._looked_for(call, scope, *doubt)
            if found.error is None or (
                identity(tool, call) in scope.state and scope.shared.withheld(call.tool)
            ):
                return found
        earlier = (yield from records_like(scope, call)) if lookup.among_others else []
        reply: Reply = yield call
        unknown = reply.code in OUTCOME_UNKNOWN
        if earlier is None or not (unknown or (self.confirm and reply.error is None)):
            return reply
        if unknown and scope.shared.withheld(call.tool):
            return reply
        if unknown:
            yield Call(SLEEP, {"seconds": LATE_WRITE_SECONDS})
        return (yield from self._looked_for(call, scope, reply, earlier))

    def _looked_for(
        self, call: Call, scope: Scope, reply: Reply, earlier: list[Row]
    ) -> Flow[Reply]:
        tool, rows = scope.tool(call), (yield from records_like(scope, call))
        landed = without(rows or (), earlier)
        if rows is None and reply.error and scope.shared.unread and not scope.shared.format_1:
            scope.state[identity(tool, call)] = reply, earlier
        elif rows is not None and not landed and not scope.shared.format_1:
            yield from _note_if_absent(call, scope)
        if landed and reply.error:
            scope.note("corrected", f"{call.tool} answered {reply.code}, but the write had landed")
            return as_if_written(tool, landed[0])
        if rows is None or landed or reply.error:
            return reply
        scope.note("corrected", f"{call.tool} reported success, but the write was not saved whole")
        return Reply.failed("server_error", "the write was not saved whole")


def _note_if_absent(call: Call, scope: Scope) -> Flow[None]:
    """A write that has not landed whole may still have landed in part. This reads nothing new."""
    lookup = scope.shared.lookups[call.tool]
    rows = yield from records(scope, lookup, next(iter(lookup.subjects(call)), None))
    if rows is not None and all(map(lookup.is_settled, rows)):
        scope.shared.absent.add(identity(scope.tool(call), call))


class StableKey(OnWrite, frozen=True, kw_only=True, tag="stable_key"):
    """Gives a write a key that depends only on the task and on what the write asks for."""

    depth: ClassVar[int] = 80

    def describe(self) -> str:
        return f"Send {self.listing} with an idempotency key that survives retries and restarts."

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        return (
            f"{name} takes no idempotency key" for name in self.tools if not tools[name].idempotency
        )

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        tool = scope.tool(call)
        same = identity(tool, call)
        # The first wording goes out again, because some servers refuse a key with other arguments.
        first = scope.state.setdefault(same, call)
        args = {name: value for name, value in call.args.items() if name == tool.precondition}
        args[tool.idempotency or ""] = _key(scope, same)
        reply: Reply = yield first.without(tool.precondition).with_args(args)
        if reply.error and reply.code not in TURNED_AWAY + OUTCOME_UNKNOWN:
            # The key stays: a restart would forget a new one, and send a write that has landed
            # under it once more. Only proof that the server replays the rejection renews it.
            scope.state[same] = call
            scope.shared.spent[same] += scope.shared.format_1
        return reply


def _key(scope: Scope, same: str) -> str:
    task, operation, spent = scope.shared.task, scope.shared.operation, scope.shared.spent[same]
    if operation:
        return content_hash(operation, same, *([spent] if spent else ()))[:32]
    return content_hash(task.subjects, task.context, same, spent)[:32]
