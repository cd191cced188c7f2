"""Passes a call through a version's interventions, under any driver."""

from collections.abc import Generator, Mapping, Sequence

from mayday.core.calls import Call, Reply, Task
from mayday.core.tools import SLEEP, Tool
from mayday.interventions.base import Intervention, Scope, Shared
from mayday.interventions.lookups import Lookups

Route = Generator[tuple[Call, str], Reply, Reply]
"""Yields each call for the gateway, with its origin, and returns the reply for the agent."""


class Chain:
    """The interventions of one start of the agent. A restart loses what they remember."""

    def __init__(
        self,
        interventions: Sequence[Intervention],
        lookups: Lookups,
        tools: Mapping[str, Tool],
        task: Task,
        operation: str = "",
    ) -> None:
        self._shared = Shared(tools, task, lookups, operation=operation)
        self.unread = self._shared.unread
        self.notes = self._shared.notes
        self.task = task
        ordered = sorted(interventions, key=lambda intervention: intervention.depth)
        self._layers = [(layer, Scope(layer.name, self._shared)) for layer in ordered]
        self._watchers: dict[tuple[int, str], int | None] = {}
        for intervention in ordered:
            self.task = intervention.brief(self.task)

    def route(self, call: Call) -> Route:
        self._shared.fresh.clear()
        self.unread.clear()
        tool = self._shared.tools.get(call.tool)
        # The gateway refuses a malformed call, so no intervention has to allow for one.
        malformed = self._layers and tool and tool.problem(call.args)
        return self._from(len(self._layers) if malformed else 0, call, "agent")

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
        reply = yield call, origin
        tool = self._shared.tools.get(call.tool)
        writes = tool is not None and tool.effect == "write"
        if writes or call.tool == SLEEP:
            self._shared.fresh.clear()
        if writes and reply.error is None:
            self._shared.written.append(call)
        return reply
