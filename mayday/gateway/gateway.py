"""Takes every call to the books, fires the faults that are due, and records what happened."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import replace

from mayday.core.calls import Call, Reply, Row, Task
from mayday.core.clock import Clock, iso
from mayday.core.errors import unknown
from mayday.core.report import problem_with_report
from mayday.core.seeds import stream
from mayday.core.tools import ABORT, FINISH, NOW, SAY, SLEEP, TURN, Tool
from mayday.core.trace import Effect
from mayday.core.world import Instance, World
from mayday.gateway.aim import Aim
from mayday.gateway.bounds import bounds_of
from mayday.gateway.conversation import Conversation
from mayday.gateway.faults.base import CallsInFlight, Fault, Restart
from mayday.gateway.faults.callers import EdgeFault, MalformedArguments, SecondCopy
from mayday.gateway.faults.decisions import ReplacedDecision
from mayday.gateway.faults.turns import TurnFault
from mayday.gateway.passage import Passage
from mayday.gateway.server import SimulatedServer

LATENCY_MS = {"read": 40, "write": 120}
MAX_SLEEP_SECONDS = 7 * 86_400


F = TypeVar("F", bound=EdgeFault)


@dataclass
class AgentCopy:
    """What the gateway keeps for each live copy of the agent."""

    report: Row | None = None
    """The arguments of `finish`, once it has been called."""
    batch: CallsInFlight | None = None
    """Set while its parallel calls pass, one after another."""
    effects: list[Effect] = field(default_factory=list)
    conversation: Conversation | None = None
    met: tuple[Fault, ...] = ()
    """The faults that acted on its next call before that set out."""


class Gateway:
    def __init__(self, world: World, instance: Instance, faults: Sequence[Fault], seed: int):
        self.clock = Clock(instance.opened_at)
        self.caller = AgentCopy()
        self.has_second_copy = any(isinstance(fault, SecondCopy) for fault in faults)
        self.has_user = world.has_turns or any(isinstance(fault, TurnFault) for fault in faults)
        """Whether anybody may answer what the agent says."""
        self._garbles = any(isinstance(fault, MalformedArguments) for fault in faults)
        self._turn = 0
        self._world = world
        self._instance = instance
        self._server = SimulatedServer(instance, self.clock)
        # Seeded by kind and tool, not by place, so that removing one fault leaves the rest alone.
        self._aims = [Aim(fault, stream(seed, fault.kind, fault.tool)) for fault in faults]
        self._aimed_at = {
            name: [aim for aim in self._aims if aim.fault.tool in ("", name)] for name in world.tool
        }
        self._in_flight: list[tuple[int, Effect]] = []

    @property
    def report(self) -> Row | None:
        return self.caller.report

    @property
    def conversation(self) -> Conversation:
        if self.caller.conversation is None:
            turns = self._instance.listed.turns if self._instance.listed else ()
            self.caller.conversation = Conversation(self._instance.task.instruction, turns)
        return self.caller.conversation

    @property
    def task(self) -> Task:
        """As the agent's next start gets it."""
        return replace(self._instance.task, instruction=self.conversation.script[0])

    def turn_to(self, caller: AgentCopy) -> None:
        self.caller = caller
        self._turn += 1

    def start_agent(self, step: int) -> None:
        self.conversation.begin()
        if self._instance.on_start:
            self._instance.on_start(self.clock.server_time())
        if made := tuple(replace(c, author="world") for c in self._instance.books.changes()):
            self._server.log += [(self.clock.ms, change) for change in made]
            self._record(Effect(Call("start"), Reply(), step, "world", self.clock.ms, changes=made))
        self._land(self.clock.ms)

    def call(self, call: Call, origin: str, step: int, since_ms: int | None = None) -> Reply:
        """A sleep counts from `since_ms`, where another copy of the agent has gone on meanwhile."""
        began_ms = self.clock.ms if since_ms is None or call.tool != SLEEP else since_ms
        tool = self._world.tool.get(call.tool)
        if tool and not (problem := tool.problem(call.args)):
            reply = self._through_faults(call, tool, origin, step)
        else:
            invalid = Reply.failed("invalid", problem) if tool and problem else None
            reply = invalid or self._control(call, origin, began_ms, step)
            self._record(Effect(call, reply, step, origin, began_ms, self.clock.ms - began_ms))
        self._land(self.clock.ms)
        return reply

    def as_sent(self, call: Call) -> Call:
        """The agent's call as its guards get it: a fault may have respelled or garbled it."""
        spelling = self._server.spelling
        if not (spelling or self._garbles) or (tool := self._world.tool.get(call.tool)) is None:
            return call
        if met := self._met(MalformedArguments, call):
            return met[0].garbled(call, tool, met[1].rng)
        return spelling.of(call, tool) if spelling else call

    def second_copy(self, call: Call) -> SecondCopy | None:
        """The fault that starts another copy of the agent at this call, if one does."""
        met = self._met(SecondCopy, call)
        return met[0] if met else None

    def aim_of(self, call: Call) -> tuple[str, list[str]]:
        """Its tool and the subjects that it names, which two copies' calls for one job share."""
        return call.tool, [one for one in self._instance.task.subjects if call.names(one)]

    def wakes_at_ms(self, call: Call, origin: str, since_ms: int) -> int | None:
        """When a well-formed sleep is over. Waits that run side by side do not add up."""
        seconds, batch = call.args.get("seconds"), self.caller.batch
        if call.tool != SLEEP or not isinstance(seconds, int | float):
            return None
        began_ms = batch.began_ms if batch and origin == "agent" else since_ms
        return began_ms + round(seconds * 1000) if 0 <= seconds <= MAX_SLEEP_SECONDS else None

    def decided(self, call: Call) -> Call:
        """A model has chosen this call. It stands, unless a fault puts another in its place."""
        tool, labels = self._world.tool.get(call.tool), self._instance.labels
        fired = {aim.fault.id for aim in self._aims if aim.fired}
        for aim in self._aims:
            fault = aim.fault
            if (
                tool
                and isinstance(fault, ReplacedDecision)
                and aim.covers(call, tool, labels, fired)
            ):
                other = fault.other(call, tool, labels, self._instance.task.subjects, aim.rng)
                if other != call and aim.count():
                    aim.fired += 1
                    return other
        return call

    def take(self) -> list[Effect]:
        """The effects since this was last asked."""
        effects, self.caller.effects = self.caller.effects, []
        return effects

    def put_back(self, effects: Sequence[Effect]) -> None:
        """Return effects that were taken for a step which is not kept."""
        self.caller.effects[:0] = effects

    def settle(self) -> None:
        """Let every late write land."""
        self._land(max((due_ms for due_ms, _ in self._in_flight), default=0))

    def aims(self) -> list[Row]:
        labels = self._instance.labels
        return [
            {
                "kind": aim.fault.kind,
                "tool": aim.fault.tool,
                "subject": labels.get(aim.fault.subject),
                "fired": aim.fired,
                **({"breaks": broken} if (broken := self._broken_by(aim.fault)) else {}),
            }
            for aim in self._aims
        ]

    def _broken_by(self, fault: Fault) -> str | None:
        tools = self._world.tools
        aimed = (t for t in tools if fault.tool in ("", t.name) and fault.unfit(t) is None)
        return next(filter(None, (fault.breaks(bounds_of(t, tools), t.name) for t in aimed)), None)

    def _met(self, kind: type[F], call: Call) -> tuple[F, Aim] | None:
        tool, labels = self._world.tool.get(call.tool), self._instance.labels
        if tool is None or tool.problem(call.args):
            return None
        fired = {aim.fault.id for aim in self._aims if aim.fired}
        for aim in self._aimed_at[tool.name]:
            fault = aim.fault
            if isinstance(fault, kind) and aim.covers(call, tool, labels, fired) and aim.count():
                aim.fired += 1
                self.caller.met += (fault,)
                return fault, aim
        return None

    def _control(self, call: Call, origin: str, began_ms: int, step: int) -> Reply:
        if call.tool == NOW:
            return Reply(iso(self.clock.agent_time()))
        if call.tool == SAY:
            if not isinstance(call.args.get("text"), str):
                return Reply.failed("invalid", "text: give what to tell the user, as text")
            try:
                return Reply(self._users_turn())
            except Restart:
                self._record(Effect(call, Reply(), step, origin, began_ms))
                raise
        if call.tool == SLEEP:
            if (wakes_at_ms := self.wakes_at_ms(call, origin, began_ms)) is None:
                return Reply.failed("invalid", f"seconds: give 0 to {MAX_SLEEP_SECONDS}")
            self.clock.advance(max(wakes_at_ms - self.clock.ms, 0))
        elif call.tool == FINISH:
            if problem := problem_with_report(call.args, self._world.outcomes):
                return Reply.failed("invalid", problem)
            self.caller.report = call.args
        elif call.tool == TURN:
            self.conversation.begun = max(self.conversation.begun, call.args["id"])
        elif call.tool != ABORT:
            known = [*self._world.tool, SLEEP, NOW, FINISH]
            return Reply.failed("invalid", unknown("tool", call.tool, known))
        return Reply()

    def _users_turn(self) -> str | None:
        conversation = self.conversation
        fired = {aim.fault.id for aim in self._aims if aim.fired}
        due = [
            (fault, aim)
            for aim in self._aims
            if isinstance(fault := aim.fault, TurnFault)
            and (not fault.after or fault.after in fired)
            and aim.count()
        ]
        for fault, aim in sorted(due, key=lambda pair: pair[0].needs_a_turn):
            if not conversation.is_over and (conversation.waiting or not fault.needs_a_turn):
                aim.fired += 1
                self.caller.met += (fault,)
                fault.alter(conversation)
        return conversation.next_turn()

    def _through_faults(self, call: Call, tool: Tool, origin: str, step: int) -> Reply:
        began_ms = self.clock.ms
        self.clock.advance(1)
        passage = Passage(self._server, tool, self.caller.batch if origin == "agent" else None)
        if aims := self._aimed_at[tool.name]:
            passage.bounds = bounds_of(tool, self._world.tools)
            passage.waiting = self._due(aims, call, passage)
        reply = Reply()
        try:
            reply = passage.execute(call)
        finally:  # also when the agent is restarted before it hears the reply
            self.clock.advance(LATENCY_MS[tool.effect] - 1)
            kinds: tuple[str, ...] = ()
            damaged = passage.is_replay_of_pending
            for aim in passage.fired:
                aim.fired += 1
                kinds += (aim.fault.kind,)
                damaged |= aim.fault.damages
            effect = Effect(
                call,
                reply,
                step,
                origin,
                began_ms,
                self.clock.ms - began_ms,
                faults=kinds,
                damaged=damaged,
                actual=passage.actual if passage.actual != reply else None,
                changes=tuple(passage.changes),
            )
            if kinds and (shortcoming := passage.shortcoming())[0]:
                effect = replace(effect, lacks=shortcoming[0], instead=shortcoming[1])
            self._record(effect)
            for due_ms, late in passage.deferred:
                self._in_flight.append((due_ms, Effect(late, reply, step, origin, late=True)))
        return reply

    def _due(self, aims: Sequence[Aim], call: Call, passage: Passage) -> list[Aim]:
        fired = {aim.fault.id for aim in self._aims if aim.fired}
        due = [
            aim
            for aim in aims
            if not isinstance(aim.fault, EdgeFault)
            and aim.covers(call, passage.tool, passage.labels, fired)
            and aim.within(passage.bounds).reaches(call, passage)
            and aim.count()
        ]
        return sorted(due, key=lambda aim: not aim.fault.comes_first)

    def _land(self, until_ms: int) -> None:
        """Each write lands at its own time, even in mid-sleep, and after the calls it follows."""
        if not self._in_flight:
            return
        present_ms = self.clock.ms
        self._in_flight.sort(key=lambda pair: pair[0])
        while self._in_flight and self._in_flight[0][0] <= until_ms:
            due_ms, sent = self._in_flight.pop(0)
            self.clock.ms = at_ms = min(max(due_ms, self._server.touched_ms + 1), until_ms)
            passage = Passage(self._server, self._world.tool[sent.call.tool])
            reply = passage.execute(sent.call)
            self._record(replace(sent, reply=reply, at_ms=at_ms, changes=tuple(passage.changes)))
        self.clock.ms = present_ms

    def _record(self, effect: Effect) -> None:
        caller = self.caller
        if caller.met and not effect.late:
            kinds = (*(fault.kind for fault in caller.met), *effect.faults)
            damaged = effect.damaged or any(fault.damages for fault in caller.met)
            effect, caller.met = replace(effect, faults=kinds, damaged=damaged), ()
        caller.effects.append(replace(effect, turn=self._turn) if self._turn else effect)
