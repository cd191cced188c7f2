"""The probe pass: plays writes on fault-free books, with every bindable read around each."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from msgspec import json
from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.attack.fitting import task_of
from mayday.attack.instance import concrete, open_books
from mayday.attack.loader import Attack
from mayday.core.calls import Call, Json, Reply, Row, Task, listed
from mayday.core.canonical import NUMERIC
from mayday.core.report import claims
from mayday.core.tools import NOW, Field, Tool
from mayday.core.trace import Edit, Effect, Trace
from mayday.core.verdict import Result
from mayday.core.world import World
from mayday.interventions.rules.origin import Heard

Rows = list[tuple[Field, Row]]
Sight = dict[tuple[str, str], list[tuple[Call, Rows]]]
"""By read and the argument that it was bound by ("" for none), its calls and their rows."""
ASSERTING = frozenset({"assertion_exceeded", "forbidden_call"})
"""The checks that speak for one attack, and not for the world."""
_AT_ONCE = 16
"""Plays whose traces are held together."""
_BOOKS = ("id", "vary", "setup", "books", "task", "assert", "forbid")


@dataclass(frozen=True)
class Play:
    """Books, the writes to make on them, and the outcome for each subject."""

    case: Case
    script: Sequence[Call]
    outcomes: Mapping[str, str] = field(default_factory=dict)
    heard: Sequence[Heard] = ()
    """Where an agent made the writes: what it had been told before each."""
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Sample:
    """One write, with what could be seen before and after it."""

    call: Call
    reply: Reply
    subjects: tuple[str, ...]
    outcome: str
    """What was decided for its subjects."""
    decides: bool
    """Whether it was the first write on them."""
    before: Sight
    after: Sight
    task: Task = field(default_factory=lambda: Task("", ()))
    now: str = ""
    blamed: frozenset[str] = frozenset()
    """The checks that find harm in it. A good write has none."""
    case: Case | None = None
    earlier: tuple[Call, ...] = ()
    """With `case`, what leads up to it."""
    reads_before: tuple[Effect, ...] = ()
    reads_after: tuple[Effect, ...] = ()
    """The reads around it, as they were answered."""
    heard: Heard | None = None
    """What the agent had been told. None for a write of the answer key."""
    listed: str = ""
    """The content of its task, in a world that lists tasks."""
    suspect: bool = False
    """Whether an attack's assertion cites it, though it blames another write."""


@dataclass(frozen=True)
class Probed:
    samples: list[Sample]
    bad: list[Sample]
    untouched: list[str]
    """The outcomes of subjects that rightly got no write."""
    own: list[Sample] = field(default_factory=list)
    """The agent's own good writes, also where `samples` are the answer key's."""
    tasks: set[str] = field(default_factory=set)
    """The content of each listed task that the agent was run on."""


def probe(lab: Lab, cases: Sequence[Case]) -> Probed:
    """Good writes are the answer key's, or with none, the agent's that no check blames."""
    world, probed = lab.world, Probed([], [], [])
    fault_free = [_fault_free(lab, case) for case in cases]
    if world.answer_key:
        plays = [Play(case, *_from_answer_key(world, case)) for case in fault_free]
        batches = (plays[n : n + _AT_ONCE] for n in range(0, len(plays), _AT_ONCE))
        keyed = (samples for some in batches for samples, _, _ in played(lab, some))
        for play, samples in zip(plays, keyed, strict=True):
            probed.samples.extend(sample for sample in samples if not sample.blamed)
            probed.untouched.extend(_untouched(play))
    # Only the agent shows where its values come from, and which bad writes it makes.
    if not world.answer_key or any(map(_takes_values, world.tools)):
        traced = lab.traced(fault_free, None)
        if not world.answer_key:
            lab.learn_shapes([trace for _, trace in traced])
        runs = [
            (_from_run(world, case, trace), result, trace)
            for case, (result, trace) in zip(fault_free, traced, strict=True)
            if not result.doubts
        ]
        made = played(lab, [play for play, _, _ in runs])
        for (play, result, trace), (samples, _, _) in zip(runs, made, strict=True):
            good = [s for s in samples if not (s.blamed or s.suspect) and _cleared(s, result)]
            probed.bad.extend(sample for sample in samples if sample.blamed)
            probed.own.extend(good)
            probed.tasks.update([trace.listed.content] if trace.listed else ())
            if not world.answer_key:
                probed.samples.extend(good)
                probed.untouched.extend(_untouched(play) if not result.violations else ())
    return probed


def _fault_free(lab: Lab, case: Case) -> Case:
    """With no fault, and on the very books and task that the lab will open for it."""
    attack = Attack(lab.spec(case, None).attack)
    task = task_of(attack.data, case.seed, lab.world)
    return Case((attack.changed(task=task.id) if task else attack).only(*_BOOKS), case.seed)


def bad_writes(lab: Lab, case: Case, trace: Trace) -> list[Sample]:
    """The writes of a run that do harm on its books with no fault. Its agent is not run again."""
    play = _from_run(lab.world, _fault_free(lab, case), trace, once=bool(case.attack.faults))
    ((samples, _, _),) = played(lab, [play])
    return [sample for sample in samples if sample.blamed]


def played(lab: Lab, plays: Sequence[Play]) -> list[tuple[list[Sample], Result, Trace | None]]:
    specs = [
        replace(lab.spec(play.case, None), script=tuple(play.script), probe=True, edits=play.edits)
        for play in plays
    ]
    return [
        ([*_samples(lab.world, r.result, r.trace, play)] if r.trace else [], r.result, r.trace)
        for play, r in zip(plays, lab.pool.run(specs, "all"), strict=True)
    ]


def _untouched(play: Play) -> list[str]:
    script = play.script
    return [o for subject, o in play.outcomes.items() if not any(c.names(subject) for c in script)]


def _takes_values(tool: Tool) -> bool:
    own = (tool.idempotency, tool.precondition)
    kinds = {arg.type for path, arg in tool.arguments.leaves.items() if path not in own}
    return tool.effect == "write" and not kinds.isdisjoint((*NUMERIC, "code", "reference", "name"))


def _cleared(sample: Sample, result: Result) -> bool:
    """A violation that names no step may be about any write on its subject."""
    loose = [violation.subject for violation in result.violations if violation.act is None]
    return not any(subject is None or subject in sample.subjects for subject in loose)


def _from_answer_key(world: World, case: Case) -> tuple[list[Call], dict[str, str]]:
    assert world.answer_key, "the caller has checked"
    instance = open_books(concrete(case.attack.data, case.seed, world), case.seed, world)
    with closing(instance.books):
        answers = world.answer_key(instance.books.snapshot(), instance.task)
    script: list[Call] = []
    for answer in answers.values():
        if answer.write and answer.write not in script:
            script.append(answer.write)
    # The key holds only the writes that decide. One subject is enough to see what the others do.
    for subject, answer in [pair for pair in answers.items() if pair[1].write][:1]:
        assert answer.write, "filtered above"
        deciding = world.tool[answer.write.tool]
        kinds = {
            deciding.args[n].of
            for n, given in answer.write.args.items()
            if subject in listed(given)
        }
        script += filter(
            None,
            (_accompanying(tool, world, kinds, subject, answer.outcome) for tool in world.tools),
        )
    return script, {subject: answer.outcome for subject, answer in answers.items()}


def _accompanying(
    tool: Tool, world: World, kinds: set[str], subject: str, outcome: str
) -> Call | None:
    """A write that takes only a subject, prose and an outcome, whichever that is."""
    args: Row = {}
    for name, arg in tool.args.items():
        if arg.type == "id" and arg.of in kinds:
            args[name] = [subject] if arg.many else subject
        elif arg.type == "enum" and set(world.outcomes) <= set(arg.values):
            args[name] = outcome
        elif arg.type == "text" and not arg.optional:
            args[name] = "probe"
    fits = tool.effect == "write" and outcome in args.values() and not tool.problem(args)
    return Call(tool.name, args) if fits and Call(tool.name, args).names(subject) else None


def _from_run(world: World, case: Case, trace: Trace, once: bool = False) -> Play:
    """With `once`, a repeat is left out, since a fault and no rule brought it about."""
    script: list[Call] = []
    heard: list[Heard] = []
    told: list[tuple[Call, Json]] = []
    for step in trace.steps:
        for effect in (e for e in step.effects if e.origin != "world" and e.changes):
            tool = world.tool[effect.call.tool]
            call = effect.call.without(tool.precondition)
            alike = (made.without(tool.idempotency) for made in script)
            if tool.effect == "write" and not (once and call.without(tool.idempotency) in alike):
                script.append(call)
                heard.append(tuple(told))
        if step.told and not step.told.error and not step.exchange:
            told.append((step.asked, step.told.value))
    said = claims(trace.ending.report)
    return Play(case, script, {s: said.get(s, "") for s in trace.task.subjects}, heard)


def _samples(world: World, result: Result, trace: Trace, play: Play) -> Iterator[Sample]:
    harm = [found for found in result.violations if found.harm and not found.compared]
    cited = {step for found in harm if found.check in ASSERTING for step in found.steps}
    decided: set[str] = set()
    seen: dict[bytes, Json] = {}
    for place, step in enumerate(trace.steps):
        effects = [
            replace(effect, reply=replace(effect.reply, value=_shared(effect.reply.value, seen)))
            for effect in step.effects
            if effect.origin != "world"
        ]
        at = next((n for n, effect in enumerate(effects) if effect.call == step.asked), None)
        if at is None or effects[at].reply.error:
            continue
        tool, args = world.tool[step.asked.tool], step.asked.args
        subjects = tool.subjects(args, trace.task.subjects) or next(
            iter(tool.named(args).values()), []
        )
        yield Sample(
            step.asked,
            effects[at].reply,
            tuple(subjects),
            play.outcomes.get(subjects[0], "") if subjects else "",
            decided.isdisjoint(subjects),
            _sight(world, effects[:at]),
            _sight(world, effects[at + 1 :]),
            trace.task,
            next((effect.reply.value for effect in effects if effect.call.tool == NOW), ""),
            frozenset(found.check for found in harm if found.act == place + 1),
            play.case,
            tuple(play.script[:place]),
            tuple(effects[:at]),
            tuple(effects[at + 1 :]),
            play.heard[place] if play.heard else None,
            trace.listed.content if trace.listed else "",
            place + 1 in cited,
        )
        decided.update(subjects)


def _shared(value: Json, seen: dict[bytes, Json]) -> Json:
    """Samples are kept all night, and the reads around each show mostly the same rows."""
    if not isinstance(value, dict | list):
        return value
    if (key := json.encode(value)) not in seen:
        if isinstance(value, dict):
            seen[key] = {name: _shared(one, seen) for name, one in value.items()}
        else:
            seen[key] = [_shared(one, seen) for one in value]
    return seen[key]


def _sight(world: World, reads: list[Effect]) -> Sight:
    sight: Sight = {}
    for effect in (
        effect for effect in reads if not effect.reply.error and effect.call.tool != NOW
    ):
        tool = world.tool[effect.call.tool]
        call = effect.call.without(tool.paging.cursor if tool.paging else None)
        made = sight.setdefault((tool.name, next(iter(call.args), "")), [])
        if call == effect.call or not made:
            made.append((call, []))
        made[-1][1].extend(tool.rows(effect.reply.value))
    return sight
