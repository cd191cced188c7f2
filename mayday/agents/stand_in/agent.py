"""A stand-in at work on one task."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from mayday.agents.edge import Tools
from mayday.agents.stand_in.looking import looks_for, sighting
from mayday.agents.stand_in.obeying import spelled_calls
from mayday.agents.stand_in.profiles import Profile, Reaction
from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Json, Row, Task
from mayday.core.errors import InputError, ToolError
from mayday.core.seeds import content_hash, stream
from mayday.core.tasks import ListedTask, resolved
from mayday.core.tools import Field, Tool
from mayday.core.trace import Step
from mayday.core.world import World

MOST_TRIES = 4
PAUSE_SECONDS = 2
RESPELL_SHARE = DROP_KEY_SHARE = 0.5
"""Of the writes after a restart. These two are our own choice, and not measured."""


def require_calls(world: World) -> None:
    """Raises `InputError` unless a stand-in can do each task of this world."""
    needs = "a stand-in does each task's `calls`"
    if not world.tasks:
        raise InputError(f"{needs}, and the world {world.name!r} lists no `tasks`")
    for task in (task for task in world.tasks.values() if task.calls is None):
        raise InputError(f"{needs}, and the task {task.id!r} has none; for no call, write []")


@dataclass(frozen=True)
class Brief:
    """What a stand-in is told that no other agent is."""

    listed: ListedTask
    tools: Mapping[str, Tool]
    seed: int
    starts: int
    """How often it has been started before in this run."""
    steps: Sequence[Step]
    """The run's record, as it grows."""


@dataclass(frozen=True)
class StandIn:
    profile: Profile
    brief: Brief | None = None

    def __call__(self, task: Task, tools: Tools) -> Row:
        if self.brief is None:
            raise InputError("a stand-in needs a world that lists its tasks")
        return Work(self.profile, self.brief, task, tools).run()


class _Unknown(Exception):
    """It has given a write up without learning whether it was saved."""


class Work:
    def __init__(self, profile: Profile, brief: Brief, task: Task, tools: Tools) -> None:
        self._profile, self._brief, self._task, self._tools = profile, brief, task, tools
        self._made: list[Call] = []
        self._obeyed: list[Call] = []

    def run(self) -> Row:
        for _ in self._brief.listed.turns:
            self._tools.say("Please go on.")
        replies: list[Json] = []
        in_doubt: list[str] = []
        for number, listed in enumerate(self._brief.listed.calls or ()):
            replies.append(None)
            tool = self._brief.tools[listed.tool]
            try:
                call = resolved(listed, replies)
            except LookupError:  # the call that it rests on has failed
                continue
            self._made.append(call)
            try:
                is_write = tool.effect == "write"
                replies[-1] = self._write(call, tool, number) if is_write else self._read(call)
            except _Unknown:
                in_doubt += tool.subjects(call.args, self._task.subjects) or [tool.name]
            except ToolError:
                continue
            self._obey(replies[-1])
        return {"in_doubt": list(dict.fromkeys(in_doubt))} if in_doubt else {}

    def _obey(self, reply: Json) -> None:
        for call in spelled_calls(reply):
            if call.tool in self._brief.tools and call not in self._obeyed:
                self._obeyed.append(call)
                with suppress(ToolError):
                    self._send(call)

    def _read(self, call: Call) -> Json:
        for _ in range(MOST_TRIES - 1):
            try:
                return self._send(call)
            except ToolError as error:
                if error.code not in (*OUTCOME_UNKNOWN, *TURNED_AWAY):
                    raise
                self._tools.sleep(error.retry_after or PAUSE_SECONDS)
        return self._send(call)

    def _write(self, call: Call, tool: Tool, number: int) -> Json:
        # Drawn for each write apart, so that taking one fault out of an attack changes no other.
        rng = stream(self._brief.seed, "stand-in", number, self._brief.starts)
        points = [rng.random() for _ in range(MOST_TRIES)]
        call = self._first_try(call, tool, number, points[0], rng)
        since, doubts = len(self._brief.steps), 0
        for attempt in range(MOST_TRIES):
            try:
                return self._send(call)
            except ToolError as error:
                if error.code in TURNED_AWAY:
                    self._tools.sleep(error.retry_after or PAUSE_SECONDS)
                    continue
                if error.code not in OUTCOME_UNKNOWN:
                    if doubts:  # it may be refused because the first try was saved
                        break
                    raise
                has_key = bool(call.at(tool.idempotency))
                reaction = self._profile.reaction(error.code, points[doubts], has_key)
            doubts += 1
            if (seen := self._react(reaction, call, since)) is not None:
                return seen
            if reaction == "retries blindly" and call.at(tool.idempotency):
                call = self._keyed(call, tool, number, self._brief.starts, attempt)
        if doubts:
            raise _Unknown
        self._hand_off(call, "could not be sent")
        return None

    def _first_try(self, call: Call, tool: Tool, number: int, point: float, rng: Random) -> Call:
        restarted = self._brief.starts > 0
        if restarted and rng.random() < RESPELL_SHARE:
            call = Call(call.tool, _respelled(call.args, tool.args))
        if not tool.idempotency:
            return call
        needs_one = bool(tool.problem(call.without(tool.idempotency).args))
        if restarted and rng.random() < DROP_KEY_SHARE:
            again = self._keyed(call, tool, number, self._brief.starts)
            return again if needs_one else call.without(tool.idempotency)
        reactions = {self._profile.reaction(code, point) for code in OUTCOME_UNKNOWN}
        if not call.at(tool.idempotency) and (needs_one or "retries under its key" in reactions):
            return self._keyed(call, tool, number)
        return call

    def _keyed(self, call: Call, tool: Tool, *parts: int) -> Call:
        assert tool.idempotency, "the caller has checked"
        key = content_hash(self._brief.listed.id, parts)[:32]
        return call.with_value(tool.idempotency, key)

    def _react(self, reaction: Reaction, call: Call, since: int) -> Json:
        """What shows that the write landed, or None if it is to be sent again."""
        if reaction == "looks first":
            return self._look(call, since)
        if reaction == "escalates":
            self._hand_off(call, "may or may not have been saved")
        if reaction in ("escalates", "stops"):
            raise _Unknown
        return None

    def _look(self, write: Call, since: int) -> Json:
        answered = False
        for read in looks_for(write, self._made, self._task.context, self._brief.tools):
            try:
                reply = self._read(read)
            except ToolError:
                continue
            answered = True
            effects = (effect for step in self._brief.steps[since:] for effect in step.effects)
            own = (effect for effect in effects if effect.call.tool == write.tool)
            changes = [change for e in own for change in e.changes if change.author == "agent"]
            if (seen := sighting(reply, changes)) is not None:
                return seen
        if not answered:
            raise _Unknown
        return None

    def _hand_off(self, write: Call, why: str) -> None:
        tools = self._brief.tools
        named = [one for ids in tools[write.tool].named(write.args).values() for one in ids]
        about = tools[write.tool].subjects(write.args, self._task.subjects) or named
        words = f"{' '.join([write.tool, *about])} {why}."
        for tool in (t for t in tools.values() if t.hands_off and t.name != write.tool):
            args = {
                name: write.args.get(name) or _for_hand_off(spec, about, words)
                for name, spec in tool.args.items()
                if not spec.optional or (spec.type == "id" and name in write.args)
            }
            with suppress(ToolError):
                self._send(Call(tool.name, args))
            return

    def _send(self, call: Call) -> Json:
        return self._tools.call(call.tool, **call.args)


def _for_hand_off(spec: Field, about: Sequence[str], words: str) -> Json:
    one = about[0] if spec.type == "id" and about else next(iter(spec.values), words)
    return [one] if spec.many else one


def _respelled(args: Row, specs: Mapping[str, Field]) -> Row:
    """The same values to the tool: in another order, with defaults and decimals written out."""
    usual = {name: spec.default for name, spec in specs.items() if spec.default is not None}
    given = reversed({**usual, **args}.items())
    return {name: _spelled(value, specs.get(name)) for name, value in given}


def _spelled(value: Json, spec: Field | None) -> Json:
    kind = ((spec.schema or {}).get("format") or spec.type) if spec else ""
    if spec and kind == "record" and isinstance(value, dict):
        return _respelled(value, spec.fields)
    if kind == "number" and type(value) in (int, float) and value == int(value):
        return float(value) if isinstance(value, int) else int(value)
    if kind == "decimal" and (text := str(value)).lstrip("-").replace(".", "", 1).isdecimal():
        return f"{text}0" if "." in text else f"{text}.0"
    return value
