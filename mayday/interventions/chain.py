"""Passes a call through a version's interventions, under any driver."""

from collections.abc import Generator, Mapping, Sequence

from mayday.core.calls import OUTCOME_UNKNOWN, Call, Reply, Task, ids_in
from mayday.core.tools import SLEEP, Tool
from mayday.core.trace import Note
from mayday.interventions.base import Intervention, Scope, Shared
from mayday.interventions.lookups import Lookups

Route = Generator[tuple[Call, str], Reply, Reply]
"""Yields each call for the gateway, with its origin, and returns the reply for the agent."""
CHAIN = "version"
"""The author of a note that no one intervention makes."""


class Chain:
    """The interventions of one start of the agent. A restart loses what they remember."""

    def __init__(
        self,
        interventions: Sequence[Intervention],
        lookups: Lookups,
        tools: Mapping[str, Tool],
        task: Task,
        operation: str = "",
        format_1: bool = False,
    ) -> None:
        self._shared = Shared(tools, task, lookups, operation=operation, format_1=format_1)
        self._doubt: Reply | None = None
        self.notes = self._shared.notes
        self.task = task
        self.is_empty = not interventions
        placed = [pair for one in interventions for pair in one.placed(self._shared)]
        ordered = [one for _, one in sorted(placed, key=lambda pair: pair[0])]
        self._layers = [(layer, Scope(layer.name, self._shared)) for layer in ordered]
        self._watchers: dict[tuple[int, str], int | None] = {}
        for intervention in ordered:
            self.task = intervention.brief(self.task)

    def route(self, call: Call) -> Route:
        self._shared.fresh.clear()
        self._shared.unread.clear()
        self._shared.asked, self._doubt = call.tool, None
        tool = self._shared.tools.get(call.tool)
        # The gateway refuses a malformed call, so no intervention has to allow for one.
        malformed = self._layers and tool and tool.problem(call.args)
        reply = yield from self._from(len(self._layers) if malformed else 0, call, "agent")
        if self._layers and reply.error is None:
            self._shared.heard.append((call, reply.value))
        return reply

    def _from(self, depth: int, call: Call, origin: str) -> Route:
        place = self._watcher(depth, call)
        if place is None:
            return self._to_gateway(call, origin)
        return self._through(place, call, origin)

    def _watcher(self, depth: int, call: Call) -> int | None:
        """The place of the first intervention, from this depth on, that watches the call's tool."""
        if (key := (depth, call.tool)) not in self._watchers:
            places = range(depth, len(self._layers))
            self._watchers[key] = next(
                (n for n in places if self._layers[n][0].watches(call)), None
            )
        return self._watchers[key]

    def _through(self, place: int, call: Call, origin: str) -> Route:
        intervention, scope = self._layers[place]
        flow = intervention.around(call, scope)
        forwarded = False
        try:
            inner = next(flow)
            while True:
                own = not forwarded and inner.tool == call.tool
                forwarded = forwarded or own
                reply = yield from self._from(place + 1, inner, origin if own else scope.name)
                inner = flow.send(reply)
        except StopIteration as end:
            result: Reply = end.value
            return result

    def _to_gateway(self, call: Call, origin: str) -> Route:
        shared = self._shared
        tool = shared.tools.get(call.tool)
        if tool is not None and tool.effect == "write":
            return (yield from self._write(call, origin))
        reply = yield call, origin
        if call.tool == SLEEP:
            shared.fresh.clear()
        return reply

    def _write(self, call: Call, origin: str) -> Route:
        shared, asked = self._shared, call.tool == self._shared.asked
        if why := shared.withheld(call.tool):
            if (note := Note(CHAIN, "refused", why)) not in self.notes:
                self.notes.append(note)
            # A refusal would say that nothing was saved, and an earlier try may have been.
            return self._doubt or Reply.failed("refused", why)
        shared.agreed = {
            key: (read, shown)
            for key, (read, shown) in shared.agreed.items()
            if not any(call.names(one) for given in read.args.values() for one in ids_in(given))
        }
        reply = yield call, origin
        shared.fresh.clear()
        if reply.error is None:
            shared.written.append(call)
        if asked and reply.code in (None, *OUTCOME_UNKNOWN):
            self._doubt = Reply.failed(reply.code or "server_error", "it may have been saved")
        return reply
