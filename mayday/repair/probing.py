"""The probe pass: plays good writes on fault-free books, with every bindable read around each."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.attack.instance import concrete, open_books
from mayday.core.calls import Call, Reply, Row, listed
from mayday.core.report import claims
from mayday.core.tools import Field, Tool
from mayday.core.trace import Effect, Trace
from mayday.core.world import World

Rows = list[tuple[Field, Row]]
Sight = dict[tuple[str, str], list[tuple[Call, Rows]]]
"""By read and the argument that it was bound by ("" for none), its calls and their rows."""


@dataclass(frozen=True)
class Sample:
    """One good write, with what could be seen before and after it."""

    call: Call
    reply: Reply
    subjects: tuple[str, ...]
    outcome: str
    """What was decided for its subjects."""
    decides: bool
    """Whether it was the first write on them."""
    before: Sight
    after: Sight


@dataclass(frozen=True)
class Probed:
    samples: list[Sample]
    untouched: list[str]
    """The outcomes of subjects that rightly got no write."""


def probe(lab: Lab, cases: Sequence[Case]) -> Probed:
    """Good writes are the answer key's, or with none, those of the agent's passing runs."""
    calm = [
        Case({k: v for k, v in case.attack.items() if k in ("id", "vary", "setup")}, case.seed)
        for case in cases
    ]
    if lab.world.answer_key:
        plays = [(case, *_from_answer_key(lab.world, case)) for case in calm]
    else:
        runs = zip(calm, lab.traced(calm, None), strict=True)
        plays = [
            (case, *_from_run(lab.world, trace))
            for case, (result, trace) in runs
            if result.verdict == "pass"
        ]
    specs = [
        replace(lab.spec(case, None), script=tuple(script), probe=True) for case, script, _ in plays
    ]
    samples: list[Sample] = []
    untouched: list[str] = []
    for (_, script, outcomes), run in zip(plays, lab.pool.run(specs, "all"), strict=True):
        if run.trace:
            samples += _samples(lab.world, run.trace, outcomes)
        untouched += [
            o for subject, o in outcomes.items() if not any(c.names(subject) for c in script)
        ]
    return Probed(samples, untouched)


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


def _samples(world: World, trace: Trace, outcomes: dict[str, str]) -> Iterator[Sample]:
    decided: set[str] = set()
    for step in trace.steps:
        effects = [effect for effect in step.effects if effect.origin != "world"]
        at = next((n for n, effect in enumerate(effects) if effect.call == step.asked), None)
        subjects = tuple(subject for subject in trace.task.subjects if step.asked.names(subject))
        if at is None or effects[at].reply.error or not subjects:
            continue
        yield Sample(
            step.asked,
            effects[at].reply,
            subjects,
            outcomes[subjects[0]],
            decided.isdisjoint(subjects),
            _sight(world, effects[:at]),
            _sight(world, effects[at + 1 :]),
        )
        decided.update(subjects)


def _sight(world: World, reads: list[Effect]) -> Sight:
    sight: Sight = {}
    for effect in (effect for effect in reads if effect.reply.error is None):
        tool = world.tool[effect.call.tool]
        call = effect.call.without(tool.paging.cursor if tool.paging else None)
        made = sight.setdefault((tool.name, next(iter(call.args), "")), [])
        if call == effect.call or not made:
            made.append((call, []))
        made[-1][1].extend(tool.rows(effect.reply.value))
    return sight
