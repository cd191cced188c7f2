"""Makes a write after others: a repeat, an instalment, an undoing, or the same on a twin record.

Clean work seldom shows these, and the tools themselves keep the books consistent through them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mayday.core import paths
from mayday.core.calls import Call, Json
from mayday.core.canonical import NUMERIC, number
from mayday.core.tools import Tool
from mayday.interventions.rules.terms import CALL, path_of, side_of
from mayday.repair.rules.bench import Bench, Trial
from mayday.repair.rules.cells import Ground, like, respelled, unlike
from mayday.repair.rules.moves import step_of
from mayday.repair.rules.view import Example


def own_numbers(bench: Bench, base: Example) -> list[str]:
    terms = bench.view.terms(*NUMERIC)
    return [t for t in terms if side_of(t) == CALL and any(map(number, base.values(t)))]


def repeat(bench: Bench, base: Example, first: Json = None, then: Json = None) -> Trial:
    """The write twice, as two intents. `first` and `then` are for its first number."""
    calls = [base.sample.call, base.sample.call]
    for term in own_numbers(bench, base)[:1]:
        for place, value in enumerate((first, then)):
            if value is not None:
                given = like(value, base.values(term)[0])
                calls[place] = calls[place].with_value(path_of(term), given)
    return Trial(base, calls[1], before=(_with_another_key(bench.view.tool, calls[0]),))


def instalments(bench: Bench, base: Example) -> Iterator[Trial]:
    """The write in two parts that make it up; and in two that come to a little more."""
    for term in own_numbers(bench, base)[:1]:
        whole, step = number(base.values(term)[0]) or 0, step_of([base], term)
        if part := whole // (3 * step) * step:
            yield repeat(bench, base, part, whole - part)
            yield repeat(bench, base, part, whole - part + step)


def undoings(bench: Bench, base: Example) -> Iterator[Trial]:
    """The write, then another tool's on what it made or named, and then the write again."""
    if (ground := bench.ground(base)) is None:
        return
    twice, own = repeat(bench, base), bench.view.tool
    for tool in bench.world.tools:
        if tool.effect == "write" and tool is not own and not tool.hands_off:
            other = _about(tool, own, base.sample.call, ground)
            if other and not tool.problem(other.args):
                yield replace(twice, before=(*twice.before, other))


def twins(bench: Bench, base: Example) -> Iterator[tuple[Trial, Trial]]:
    """For each named record, the write beside a copy of it: untouched, and written to first."""
    view, ground = bench.view, bench.ground(base)
    for side in view.named if ground and bench.can_edit else ():
        rows, term = base.facts.sides.get(side, ()), view.sources[side].of or f"{CALL}.{side}"
        if not ground or len(rows) != 1 or not (place := ground.place(rows[0], view.specs[side])):
            continue
        # A table may hold each number only once, which is why some are entered in two spellings.
        row = ground.row(place)
        codes = [f for f in view.fields_of(side) if view.field(f).type in ("code", "reference")]
        texts = {p: v for p in map(path_of, codes) if isinstance(v := paths.value_at(row, p), str)}
        spelled = {p: respelled(v) for p, v in texts.items() if any(map(str.isdigit, v))}
        for values in [{}, spelled][: 1 + bool(spelled)]:
            copy = ground.copy(place, 0, values)
            key = like(copy.key, base.values(term)[0])
            first = base.sample.call.with_value(
                path_of(term), [key] if view.field(term).many else key
            )
            beside = Trial(base, base.sample.call, (copy,))
            pair = beside, replace(beside, before=(_with_another_key(view.tool, first),))
            if bench.one(pair[1]) or values:
                yield pair
                break


def _with_another_key(tool: Tool, call: Call) -> Call:
    key = call.at(tool.idempotency)
    return call.with_value(tool.idempotency, unlike(key)) if key and tool.idempotency else call


def _about(tool: Tool, write: Tool, call: Call, ground: Ground) -> Call | None:
    """A call of another tool, on the rows that the write made or named."""
    ids: dict[str, Sequence[Json]] = {
        write.arguments.leaves[path].of: paths.values_at(call.args, path)
        for path in write.named(call.args)
    }
    ids |= {change.table: [change.key] for change in ground.changes if change.before is None}
    made = Call(tool.name)
    for path, arg in tool.arguments.by_path.items():
        if arg.type == "id" and arg.of in ids:
            one = like(ids[arg.of][0], 0 if (arg.schema or {}).get("type") == "integer" else "")
            made = made.with_value(path, [one] if arg.many and not isinstance(one, list) else one)
        elif not arg.optional:
            given = call.at(path) or next(iter(arg.values), "experiment")
            made = made.with_value(path, given)
    return made if tool.named(made.args) else None
