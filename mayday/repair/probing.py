"""The probe pass: plays writes on fault-free books, with every bindable read around each."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.attack.instance import concrete, open_books
from mayday.core.calls import Call, Reply, Row, listed
from mayday.core.report import claims
from mayday.core.tools import NOW, Field, Tool
from mayday.core.trace import Effect, Trace
from mayday.core.verdict import Result
from mayday.core.world import World

Rows = list[tuple[Field, Row]]
Sight = dict[tuple[str, str], list[tuple[Call, Rows]]]
"""By read and the argument that it was bound by ("" for none), its calls and their rows."""
Play = tuple[Case, list[Call], dict[str, str]]
"""Books, the writes to make on them, and the outcome for each subject."""

NUMBERS = ("money", "integer", "number")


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
    context: Row = field(default_factory=dict)
    now: str = ""
    blamed: frozenset[str] = frozenset()
    """The checks that find harm in it. A good write has none."""
    case: Case | None = None
    earlier: tuple[Call, ...] = ()
    """With `case`, what leads up to it."""
    reads_before: tuple[Effect, ...] = ()
    reads_after: tuple[Effect, ...] = ()
    """The reads around it, as they were answered."""


@dataclass(frozen=True)
class Probed:
    samples: list[Sample]
    bad: list[Sample]
    untouched: list[str]
    """The outcomes of subjects that rightly got no write."""


def probe(lab: Lab, cases: Sequence[Case]) -> Probed:
    """Good writes are the answer key's, or with none, the agent's that no check blames."""
    world, probed = lab.world, Probed([], [], [])
    calm = [_calm(lab, case) for case in cases]
    if world.answer_key:
        plays = [(case, *_from_answer_key(world, case)) for case in calm]
        for (_, script, outcomes), samples in zip(plays, _played(lab, plays), strict=True):
            probed.samples.extend(sample for sample in samples if not sample.blamed)
            probed.untouched.extend(_untouched(script, outcomes))
    # Only bad writes show where a limit lies, and an answer key has none.
    if not world.answer_key or any(map(_takes_numbers, world.tools)):
        runs = [
            (case, result, trace)
            for case, (result, trace) in zip(calm, lab.traced(calm, None), strict=True)
            if not result.doubts
        ]
        plays = [(case, *_from_run(world, trace)) for case, _, trace in runs]
        for (_, result, _), play, samples in zip(runs, plays, _played(lab, plays), strict=True):
            probed.bad.extend(sample for sample in samples if sample.blamed)
            if not world.answer_key:
                probed.samples.extend(s for s in samples if not s.blamed and _cleared(s, result))
                probed.untouched.extend(_untouched(*play[1:]) if not result.violations else ())
    return probed


def _calm(lab: Lab, case: Case) -> Case:
    """With no fault, and on the very books that the lab will open for it."""
    attack = lab.spec(case, None).attack
    return Case({k: attack[k] for k in ("id", "vary", "setup", "books") if k in attack}, case.seed)


def bad_writes(lab: Lab, case: Case, trace: Trace) -> list[Sample]:
    """The harmful writes of a run that met no fault. Its agent is not run again."""
    (samples,) = _played(lab, [(_calm(lab, case), *_from_run(lab.world, trace))])
    return [sample for sample in samples if sample.blamed]


def blames(lab: Lab, sample: Sample, call: Call) -> frozenset[str] | None:
    """The checks that find harm in this call, made in the sample's place. None if it fails."""
    assert sample.case, "every probed sample has its case"
    (samples,) = _played(lab, [(sample.case, [*sample.earlier, call], {})])
    last = samples[-1] if samples else None
    return last.blamed if last and last.earlier == sample.earlier else None


def _played(lab: Lab, plays: Sequence[Play]) -> list[list[Sample]]:
    specs = [
        replace(lab.spec(case, None), script=tuple(script), probe=True) for case, script, _ in plays
    ]
    return [
        list(_samples(lab.world, run.result, run.trace, play)) if run.trace else []
        for play, run in zip(plays, lab.pool.run(specs, "all"), strict=True)
    ]


def _untouched(script: list[Call], outcomes: dict[str, str]) -> list[str]:
    return [o for subject, o in outcomes.items() if not any(c.names(subject) for c in script)]


def _takes_numbers(tool: Tool) -> bool:
    return tool.effect == "write" and any(arg.type in NUMBERS for arg in tool.args.values())


def _cleared(sample: Sample, result: Result) -> bool:
    """A violation that names no step may be about any write on its subject."""
    loose = [violation.subject for violation in result.violations if violation.act is None]
    return not any(subject is None or subject in sample.subjects for subject in loose)


def _from_answer_key(world: World, case: Case) -> tuple[list[Call], dict[str, str]]:
    assert world.answer_key, "the caller has checked"
    instance = open_books(concrete(case.attack, case.seed, world), case.seed, world)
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


def _from_run(world: World, trace: Trace) -> tuple[list[Call], dict[str, str]]:
    script = [
        effect.call.without(world.tool[effect.call.tool].precondition)
        for effect in trace.effects()
        if effect.origin != "world" and effect.changes
    ]
    said = claims(trace.ending.report)
    return script, {subject: said.get(subject, "") for subject in trace.task.subjects}


def _samples(world: World, result: Result, trace: Trace, play: Play) -> Iterator[Sample]:
    case, script, outcomes = play
    decided: set[str] = set()
    for place, step in enumerate(trace.steps):
        effects = [effect for effect in step.effects if effect.origin != "world"]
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
            outcomes.get(subjects[0], "") if subjects else "",
            decided.isdisjoint(subjects),
            _sight(world, effects[:at]),
            _sight(world, effects[at + 1 :]),
            trace.task.context,
            next((effect.reply.value for effect in effects if effect.call.tool == NOW), ""),
            frozenset(v.check for v in result.violations if v.harm and v.act == place + 1),
            case,
            tuple(script[:place]),
            tuple(effects[:at]),
            tuple(effects[at + 1 :]),
        )
        decided.update(subjects)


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
