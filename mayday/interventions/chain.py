"""Passes a call through a version's interventions, under any driver."""

from collections.abc import Generator, Sequence
from contextlib import closing

from mayday.core.calls import Call, Reply, Task
from mayday.core.tools import ABORT, CONTROLS, FINISH, SLEEP, TURN
from mayday.interventions import referral, writing
from mayday.interventions.base import Flow, GuardState, Intervention, Scope, Surroundings
from mayday.interventions.intents import Intent, LedgerError
from mayday.interventions.lookups import Lookups
from mayday.interventions.reader import Reader
from mayday.interventions.reads import ReadTwice
from mayday.interventions.sameness import OperationIntents
from mayday.interventions.version import Version
from mayday.interventions.witness import Witness
from mayday.interventions.writes import plans_of

Route = Generator[tuple[Call, str], Reply, Reply]
"""Yields each call for the gateway, with its origin, and returns the reply for the agent."""


class Chain:
    """The interventions of one start of the agent. A restart loses all but the ledger.

    A call passes the layers that watch it, nearest to the agent first. A write then meets
    `writing`, which makes its checks and owns its fate.
    """

    def __init__(
        self,
        version: Version,
        given: Surroundings,
        task: Task,
        operation: str,
        instead: Sequence[Intervention] = (),
    ) -> None:
        """Layers given `instead` take the version's place, and writes then go straight on."""
        self.shared = shared = _shared(version, given, task, operation)
        self.notes, self.task = shared.notes, task
        self.is_empty = not (version.interventions or instead)
        self._keeps_fates = not (instead or self.is_empty)
        layers = [one for one in instead or version.interventions if one.applies(shared)]
        if self._keeps_fates:
            checked = tuple(name for name, plan in shared.plans.items() if plan.checks)
            layers += [referral.Referral(tools=checked)]
            layers += [referral.Disclosure(tools=())]
        layers.sort(key=lambda one: one.depth)
        self._layers = [(layer, Scope(layer.name, shared)) for layer in layers]
        self._watchers: dict[tuple[int, str], int | None] = {}
        for intervention in layers:
            self.task = intervention.brief(self.task)

    def route(self, call: Call) -> Route:
        shared = self.shared
        shared.reader.begin()
        shared.asked, shared.refused = call.tool, ""
        # The gateway refuses a malformed call, so no intervention has to allow for one.
        if (tool := shared.tools.get(call.tool)) and tool.problem(call.args):
            return (yield call, "agent")
        if call.tool == TURN:
            shared.intents.begin_turn(str(call.args.get("id")), shared.given.clock())
        if self._keeps_fates and call.tool in (FINISH, ABORT):
            yield from self._driven(writing.last_look(shared), None, "ledger")
        try:
            reply = yield from self._from(0, call, "agent")
        except LedgerError as error:
            if call.tool not in CONTROLS:
                raise
            shared.note("ledger", "in doubt", f"the ledger cannot be read: {error}")
            sent = [one for one in shared.intents.sent.values() if writing.is_open(one, shared)]
            reply = yield referral.disclosing(call, sent), "agent"
        if reply.error is None:
            shared.heard.append((call, reply.value))
        return reply

    def sweep(self, intent: Intent) -> Route:
        """Look for a write that an earlier process left in doubt."""
        yield from self._driven(writing.looked_for_again(intent, self.shared), None, "ledger")
        return Reply()

    def _from(self, depth: int, call: Call, origin: str) -> Route:
        place = self._watcher(depth, call)
        if place is not None:
            return self._through(place, call, origin)
        if self._keeps_fates and call.tool in self.shared.plans:
            return self._driven(writing.written(call, self.shared), call, origin)
        return self._to_gateway(call, origin)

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
        forwarded = False
        with closing(intervention.around(call, scope)) as flow:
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

    def _driven(self, flow: Flow[Reply] | Flow[None], write: Call | None, origin: str) -> Route:
        """Closed at once if the route is abandoned, so that its lease is given up."""
        first = True
        with closing(flow):
            try:
                inner = next(flow)
                while True:
                    by = self.shared.acting or origin
                    if write and inner.tool == write.tool and first:
                        by, first = origin, False
                    inner = flow.send((yield from self._to_gateway(inner, by)))
            except StopIteration as end:
                result: Reply = end.value
                return result

    def _to_gateway(self, call: Call, origin: str) -> Route:
        reader, tool = self.shared.reader, self.shared.tools.get(call.tool)
        began = reader.clock()
        if tool and tool.effect == "write":
            reader.wrote(call)
        reply = yield call, origin
        if call.tool == SLEEP:
            reader.waited()
        elif tool and tool.effect == "read" and self._keeps_fates:
            reader.saw(call, reply, began)
        return reply


def _shared(version: Version, given: Surroundings, task: Task, operation: str) -> GuardState:
    tools, lookups = given.tools, version.lookups
    twice = {name for one in version.interventions if type(one) is ReadTwice for name in one.tools}
    reader = Reader(tools, lambda: given.clock() - given.clock_lag, twice)
    plans = plans_of(version.interventions, lookups, version.writes, tools, given.holds_all)
    return GuardState(
        given=given,
        task=task,
        lookups=lookups,
        plans=plans,
        witnesses={name: _witness(name, lookups, given, reader) for name in lookups},
        reader=reader,
        intents=OperationIntents(given.ledger, operation, plans),
    )


def _witness(name: str, lookups: Lookups, given: Surroundings, reader: Reader) -> Witness:
    tools, own = given.tools, lookups[name]
    decides = given.outcomes and own.decides and not own.among_others
    same = (
        (one, tools[n]) for n, one in lookups.items() if (one.read, one.by) == (own.read, own.by)
    )
    return Witness(own, tools[name], tools[own.read], reader, tuple(same) if decides else ())
