"""Plants wrong, extra and missing writes in a sound run's record, and sees which are noticed.

It needs nothing declared, so it runs on any world that a user has made.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from dataclasses import replace as with_fields
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import Json, Row, copied
from mayday.core.canonical import number
from mayday.core.errors import InputError, unknown
from mayday.core.trace import Change, Effect, RunSpec, Trace
from mayday.core.verdict import COMPARING, Result
from mayday.core.world import World
from mayday.evaluator.edits import edited
from mayday.evaluator.evaluate import evaluate
from mayday.evaluator.fields import leaves
from mayday.runner.run import load_world, run

MOST_RUNS = 12
_STRAY = "planted"


class Plant(Struct, frozen=True, kw_only=True):
    table: str
    kind: str
    """`wrong`, `extra`, `missing`, or `stray` for a change to a row that the work leaves alone."""
    field: str = ""
    tool: str
    caught_by: tuple[str, ...]
    """The checks that notice it where the agent does so only under a fault."""
    caught_always: bool
    """Whether it is also noticed where the agent does so with no fault."""
    left_out: bool = False
    """Whether it lies in what is never compared: an id, a stamp, a key, text or a hand-off."""


class WritesRecord(Struct, frozen=True, kw_only=True):
    world: str
    passed: bool
    disabled: list[str]
    runs: int
    plants: list[Plant]
    unnoticed: list[str]
    """The tables in which a planted write broke no check."""
    unnoticed_with_no_fault: list[str]
    """Those in which it would break none if the agent always made it."""
    never_written: list[str]


@dataclass(frozen=True)
class _Idea:
    table: str
    kind: str
    field: str
    effect: Effect
    changed: Callable[[Change], Sequence[Change]]
    """What stands in the place of each change from that effect on."""


def examine_writes(
    target: str, agent: str, attacks: Sequence[Row], seed: int, without: Collection[str]
) -> WritesRecord:
    world = load_world(target)
    for name in (name for name in without if all(name != c.name for c in world.checks)):
        raise InputError(unknown("check of this world", name, [c.name for c in world.checks]))
    judge = with_fields(world, checks=[c for c in world.checks if c.name not in without])
    plants: dict[tuple[str, ...], Plant] = {}
    traces = [*_sound_runs(target, world, agent, attacks, seed)]
    for trace in traces:
        sound = evaluate(trace, judge)
        for idea in _ideas(trace, world):
            if (key := (idea.table, idea.kind, idea.field, idea.effect.call.tool)) not in plants:
                plants[key] = _tried(idea, trace, sound, judge)
    counted = [plant for plant in plants.values() if not plant.left_out]
    unnoticed = sorted({plant.table for plant in counted if not plant.caught_by})
    written = {plant.table for plant in plants.values() if plant.kind != "stray"}
    return WritesRecord(
        world=world.name,
        passed=not unnoticed,
        disabled=list(without),
        runs=len(traces),
        plants=sorted(plants.values(), key=lambda plant: plant.table),
        unnoticed=unnoticed,
        unnoticed_with_no_fault=sorted({p.table for p in counted if not p.caught_always}),
        never_written=sorted(world.tables.keys() - written),
    )


def _sound_runs(
    target: str, world: World, agent: str, attacks: Sequence[Row], seed: int
) -> Iterator[Trace]:
    books: list[Row] = [
        {k: one[k] for k in ("task", "vary", "setup") if k in one} for one in attacks
    ]
    train = [task for task in world.tasks.values() if task.split == "train"]
    # One task for each set of tools comes first, so that every kind of write is met.
    kinds = {frozenset(call.tool for call in task.calls or ()): task for task in train}
    tasks = dict.fromkeys(
        task.id for task in (*sorted(kinds.values(), key=lambda t: -len(t.calls or ())), *train)
    )
    books += [{"task": task} for task in tasks] or [{"setup": world.clean_setup}]
    why, found = "it writes nothing", 0
    for one in islice(books, MOST_RUNS * 3):
        trace = run(RunSpec(world=target, agent=agent, attack={"id": "clean", **one}, seed=seed))
        result = evaluate(trace, world)
        if result.doubts or trace.ending.kind != "finished":
            why = next(iter(result.doubts), trace.ending.detail)
        elif (
            any(effect.changes for effect in trace.effects()) and (found := found + 1) <= MOST_RUNS
        ):
            yield trace
    if not found:
        raise InputError(f"there is no sound run of the agent to plant a write in: {why}")


def _tried(idea: _Idea, trace: Trace, sound: Result, judge: World) -> Plant:
    known = {(violation.check, violation.message) for violation in sound.violations}
    result = evaluate(_planted(trace, idea), judge)
    new = (v.check for v in result.violations if (v.check, v.message) not in known)
    caught_by = tuple(dict.fromkeys(new))
    own_reference = any(reference_run.source == "agent" for reference_run in trace.references)
    by_rule = any(check not in COMPARING and check != "false_claim" for check in caught_by)
    listed = f"{idea.table}.{idea.field}"
    unchecked = (
        one for said in sound.unchecked for one in said.partition(" (")[2][:-1].split(", ")
    )
    return Plant(
        table=idea.table,
        kind=idea.kind,
        field=idea.field,
        tool=idea.effect.call.tool,
        caught_by=caught_by,
        caught_always=by_rule if own_reference else bool(caught_by),
        left_out=not caught_by
        and (judge.tool[idea.effect.call.tool].hands_off or listed in unchecked),
    )


def _planted(trace: Trace, idea: _Idea) -> Trace:
    steps, begun = [], False
    for step in trace.steps:
        effects = []
        for effect in step.effects:
            begun |= effect is idea.effect
            changes = [one for c in effect.changes for one in (idea.changed(c) if begun else [c])]
            call = effect.call
            if effect is idea.effect and idea.kind == "wrong":
                # An agent writes a wrong value by asking for something else.
                call = replace(call, args={**call.args, _STRAY: True})
            effects.append(replace(effect, call=call, changes=tuple(changes)))
        steps.append(replace(step, effects=tuple(effects)))
    return replace(trace, steps=steps)


def _ideas(trace: Trace, world: World) -> Iterator[_Idea]:
    writes = [
        write
        for write in edited(trace.effects(), lambda table, key, effect: False)
        if write.edits and world.tool[write.effect.call.tool].effect == "write"
    ]
    last = {(c.table, c.key): c for write in writes for _, c in write.rows}
    for write in writes:
        for row, change in write.rows:
            effect, table = write.effect, change.table
            own = [edit for edit in write.edits if edit.record.row is row]
            for path in dict.fromkeys(p for edit in own for p, _ in leaves(edit.after, edit.path)):
                yield _Idea(table, "wrong", path, effect, _wrong(change, path))
            if change.before is None:
                yield _Idea(table, "extra", "", effect, _twice(change))
            # An earlier write that is left out may be made up for by a later one.
            if last[table, change.key] is change:
                yield _Idea(table, "missing", "", effect, _instead(change, []))
    for write in [w for w in writes if not world.tool[w.effect.call.tool].hands_off][:1]:
        first = write.rows[0][1]
        for table, rows in trace.start.items():
            for key in islice((key for key in rows if (table, key) not in last), 1):
                stray = Change(table, key, rows[key], None)
                yield _Idea(table, "stray", "", write.effect, _instead(first, [first, stray]))


def _instead(aimed: Change, others: list[Change]) -> Callable[[Change], Sequence[Change]]:
    return lambda change: others if change is aimed else [change]


def _twice(aimed: Change) -> Callable[[Change], Sequence[Change]]:
    key = f"{aimed.key}0000" if aimed.key.isdecimal() else f"{aimed.key}-{_STRAY}"
    row = {name: key if name == "id" else value for name, value in (aimed.after or {}).items()}
    return _instead(aimed, [aimed, Change(aimed.table, key, None, row)])


def _wrong(aimed: Change, path: str) -> Callable[[Change], Sequence[Change]]:
    """The wrong value stays in the row, through its later changes, until one of them sets it."""
    old = paths.values_at(aimed.before or {}, path)
    written = [value for value in paths.values_at(aimed.after, path) if value is not None]
    right = next((value for value in reversed(written) if value not in old), written[-1])

    def spoiled(row: Row | None) -> Row | None:
        copy = copied(row)
        for holder, key in [p for p in paths.places(copy, path) if p[0][p[1]] == right][-1:]:
            holder[key] = _other(right)
        return copy if row else row

    def changed(change: Change) -> Sequence[Change]:
        if (change.table, change.key) != (aimed.table, aimed.key):
            return [change]
        before = change.before if change is aimed else spoiled(change.before)
        return [replace(change, before=before, after=spoiled(change.after))]

    return changed


def _other(value: Json) -> Json:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value * 9 + 1
    if (amount := number(value)) is not None:
        return str(amount * 9 + 1)
    is_date = value[:4].isdecimal() and value[4:5] == "-"
    return f"{int(value[:4]) + 1}{value[4:]}" if is_date else f"{value}-{_STRAY}"
