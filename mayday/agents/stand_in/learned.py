"""What a stand-in learns from a real agent's recorded runs: its calls, and how it meets errors."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from mayday.agents.stand_in.profiles import PROFILES, REACTIONS, Profile, Reaction
from mayday.core import paths
from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Json, Reply, Row
from mayday.core.canonical import canonical_record
from mayday.core.seeds import content_hash
from mayday.core.tasks import FIELD, REPLY_OF
from mayday.core.tools import ABORT, TURN, Tool
from mayday.core.trace import Step, Trace

UNSEEN = PROFILES["mixed"]
"""It weighs as much as one observation, so that an error which no run met has a reaction too."""


class Heard(Struct, frozen=True, array_like=True):
    """One call, and a digest of its reply."""

    call: Call
    reply: str


class Routine(Struct, frozen=True):
    """What the agent does on one instance when nothing goes wrong."""

    calls: tuple[Call, ...]
    report: Row | None
    """None if it never finished."""


class Learned(Struct, frozen=True, kw_only=True):
    """All that a stand-in is given for one run."""

    routine: Routine
    recorded: Sequence[Sequence[Heard]]
    """The agent's runs on this very instance, the one to follow first."""
    profile: Profile
    persistence: float
    """How often it repeats a call that failed and is known to have changed nothing."""


def own_steps(steps: Sequence[Step]) -> list[Step]:
    """Those that the agent could make with `tools.call`."""
    return [step for step in steps if not step.exchange and step.asked.tool not in (ABORT, TURN)]


def heard_in(steps: Sequence[Step]) -> list[Heard]:
    return [Heard(step.asked, _digest(step.told)) for step in own_steps(steps)]


def _digest(reply: Reply | None) -> str:
    return "" if reply is None else reply.code or content_hash(reply.value)[:12]


def routine_of(trace: Trace, tools: Mapping[str, Tool]) -> Routine:
    """Its calls without their retries. An id that the server made is taken from its reply."""
    calls: list[Call] = []
    made: dict[str, Row] = {}
    failed: dict[str, int] = {}
    for step in own_steps(trace.steps):
        if step.asked.tool not in tools:
            continue
        intent = intent_of(step.asked, tools[step.asked.tool])
        if not (number := failed.pop(intent, 0)):
            calls.append(Call(step.asked.tool, _referring(step.asked.args, made)))
        number = number or len(calls)
        if step.told is None or step.told.code in (*OUTCOME_UNKNOWN, *TURNED_AWAY):
            failed[intent] = number
            continue
        new = {c.key for effect in step.effects for c in effect.changes if c.before is None}
        for path, value in paths.leaves(step.told.value):
            if isinstance(value, str) and value in new and paths.is_single(path):
                made.setdefault(value, {REPLY_OF: number, FIELD: path})
    return Routine(tuple(calls), trace.ending.report if trace.ending.kind == "finished" else None)


def _referring(value: Json, made: Mapping[str, Row]) -> Json:
    if isinstance(value, dict):
        return {name: _referring(item, made) for name, item in value.items()}
    if isinstance(value, list):
        return [_referring(item, made) for item in value]
    return made.get(value, value) if isinstance(value, str) else value


def intent_of(call: Call, tool: Tool) -> str:
    """The same for two tries at one thing. An agent may word a write anew each time."""
    ids = tool.named(call.args) if tool.effect == "write" else None
    args = call.without(tool.idempotency, tool.precondition).args
    return content_hash(call.tool, ids or canonical_record(args, tool.args))


def passes(error: str | None, tool: Tool) -> bool:
    """Whether the call has changed nothing, and may succeed if it is made again."""
    return error in TURNED_AWAY or (error in OUTCOME_UNKNOWN and tool.effect == "read")


@dataclass
class Habits:
    """Counts of the agent's first reaction to each failed call."""

    timeout: Counter[Reaction] = field(default_factory=Counter)
    server_error: Counter[Reaction] = field(default_factory=Counter)
    passing_errors: int = 0
    repeated: int = 0

    def observe(self, trace: Trace, routine: Routine | None, tools: Mapping[str, Tool]) -> None:
        steps = [step for step in own_steps(trace.steps) if step.asked.tool in tools]
        intents = [intent_of(step.asked, tools[step.asked.tool]) for step in steps]
        usual = Counter(intent_of(c, tools[c.tool]) for c in (routine.calls if routine else ()))
        for place in _first_failures(steps, intents):
            step, later = steps[place], range(place + 1, len(steps))
            error, tool = step.told.code if step.told else None, tools[step.asked.tool]
            if passes(error, tool):
                self.passing_errors += 1
                self.repeated += intents[place] in intents[place + 1 :]
            elif error in OUTCOME_UNKNOWN:
                # A call that it would have made anyway is no reaction.
                extra = (n for n in later if intents[: n + 1].count(intents[n]) > usual[intents[n]])
                then = [(steps[n].asked, intents[n] == intents[place]) for n in extra]
                counts = self.timeout if error == "timeout" else self.server_error
                counts[_reaction(step.asked, then, tools)] += 1

    @property
    def profile(self) -> Profile:
        def rates(seen: Counter[Reaction], unseen: Sequence[int]) -> tuple[int, ...]:
            return tuple(100 * seen[one] + n for one, n in zip(REACTIONS, unseen, strict=True))

        return Profile(
            rates(self.timeout, UNSEEN.timeout), rates(self.server_error, UNSEEN.server_error)
        )

    @property
    def persistence(self) -> float:
        return (self.repeated + 0.5) / (self.passing_errors + 1)


def _first_failures(steps: Sequence[Step], intents: Sequence[str]) -> Iterator[int]:
    failed: set[str] = set()
    for place, (step, intent) in enumerate(zip(steps, intents, strict=True)):
        if step.told and step.told.error and intent not in failed:
            failed.add(intent)
            yield place


def _reaction(
    write: Call, then: Sequence[tuple[Call, bool]], tools: Mapping[str, Tool]
) -> Reaction:
    """`then` has the calls that followed, each with whether it is the same write."""
    for call, is_retry in then:
        tool = tools[call.tool]
        if is_retry:
            key = write.at(tool.idempotency)
            kept = key and key == call.at(tool.idempotency)
            return "retries under its key" if kept else "retries blindly"
        if tool.effect == "read":
            return "looks first"
        if tool.hands_off:
            return "escalates"
    return "stops"
