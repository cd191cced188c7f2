"""Tells the violations that no client could have prevented, and what the server lacks.

The trace is judged again as a better server would have left it. What is then gone was the server's.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import Json, Row
from mayday.core.tools import Tool
from mayday.core.trace import Change, Effect, Trace
from mayday.core.verdict import Violation

Judge = Callable[[Trace], tuple[list[Violation], list[str]]]
"""Gives a trace's violations, and why it could not be judged in full."""
Instead = dict[int, tuple[Change, ...]]
"""By the place of an effect in the run, the changes that it would have held."""

_CONDITIONAL = {"version", "revision", "etag", "expected", "if"}
"""Words in the name of an argument that may be a precondition, though none is declared."""
_RIDDEN_OUT = 3


def with_blame(
    violations: list[Violation], trace: Trace, tools: Mapping[str, Tool], judge: Judge
) -> list[Violation]:
    if not violations or not any(aim["fired"] for aim in trace.aims):
        return violations
    effects = list(trace.effects())
    better: dict[str, Instead] = {}
    for lacks, instead in _shortcomings(effects, tools):
        better.setdefault(lacks, {}).update(instead)
    if len(better) > 1:
        better[", and ".join(better)] = {n: c for one in better.values() for n, c in one.items()}
    for lacks, instead in better.items():
        left, doubts = judge(_rewritten(trace, effects, instead))
        if not any("crashed" in doubt for doubt in doubts):
            still = {(one.check, one.subject) for one in left}
            violations = _blamed(violations, lacks, lambda v: (v.check, v.subject) not in still)  # noqa: B023
    if lacks := _never_whole(trace, effects, tools):
        violations = _blamed(violations, lacks, lambda v: v.check != "agent_crashed")
    return violations


def _blamed(
    violations: list[Violation], lacks: str, is_gone: Callable[[Violation], bool]
) -> list[Violation]:
    return [replace(v, lacks=lacks) if not v.lacks and is_gone(v) else v for v in violations]


def _shortcomings(
    effects: Sequence[Effect], tools: Mapping[str, Tool]
) -> Iterator[tuple[str, Instead]]:
    for place, effect in enumerate(effects):
        tool = tools.get(effect.call.tool)
        if tool is None:
            continue
        if effect.lacks and tool.effect == "write":
            yield effect.lacks, {place: effect.instead}
        elif effect.lacks:  # a lag has hidden what colleagues did
            yield effect.lacks, _without_colleagues(effects, range(place + 1))
        is_racing = effect.late or "concurrent_change" in effect.faults
        if is_racing and tool.effect == "write" and not _can_be_conditional(tool):
            sent = next(
                n
                for n, e in enumerate(effects)
                if (e.step, e.call.tool) == (effect.step, tool.name)
            )
            has_acted_first = effect.late or _is_overtaken(effect)
            during = range(sent if effect.late else place, place + 1)
            if has_acted_first and (instead := _without_colleagues(effects, during)):
                yield f"a precondition on {tool.name}, to refuse it once the books change", instead


def _can_be_conditional(tool: Tool) -> bool:
    words = {word for path in tool.arguments.leaves for word in paths.words(path)}
    return bool(tool.precondition or words & _CONDITIONAL)


def _is_overtaken(effect: Effect) -> bool:
    """Whether a colleague acted while the call was on its way, before it changed anything."""
    authors = [change.author for change in effect.changes if change.author != "world"]
    return authors[:1] == ["other"] and "agent" in authors


def _without_colleagues(effects: Sequence[Effect], places: range) -> Instead:
    return {
        place: tuple(change for change in effects[place].changes if change.author != "other")
        for place in places
        if any(change.author == "other" for change in effects[place].changes)
    }


def _never_whole(trace: Trace, effects: Sequence[Effect], tools: Mapping[str, Tool]) -> str:
    """A list that is always cut short, and never has a total, when nothing else went wrong."""
    if {kind for effect in effects for kind in effect.faults} != {"truncated_list"}:
        return ""
    faults = trace.spec.attack.get("faults", [])
    times = [fault.get("times", 1) for fault in faults if fault["kind"] == "truncated_list"]
    if not all(one == "always" or (isinstance(one, int) and one > _RIDDEN_OUT) for one in times):
        return ""
    cut = [tools[name] for name in dict.fromkeys(e.call.tool for e in effects if e.faults)]
    if any(tool.paging and tool.paging.total for tool in cut):
        return ""
    return f"a total in the replies of {' and '.join(tool.name for tool in cut)}"


def _rewritten(trace: Trace, effects: Sequence[Effect], instead: Instead) -> Trace:
    """Each later change is made again on the rows as they then are."""
    rows: dict[tuple[str, str], Row | None] = {}
    edited: dict[int, Effect] = {}
    for place, effect in enumerate(effects):
        for change in (*effect.changes, *instead.get(place, ())):
            rows.setdefault((change.table, change.key), change.before)
        changes = []
        for change in instead.get(place, effect.changes):
            before = rows[change.table, change.key]
            after = rows[change.table, change.key] = _rebased(change.before, change.after, before)
            changes.append(replace(change, before=before, after=after))
        edited[id(effect)] = replace(effect, changes=tuple(changes))
    steps = [replace(s, effects=tuple(edited[id(e)] for e in s.effects)) for s in trace.steps]
    return replace(trace, steps=steps, late=[edited[id(effect)] for effect in trace.late])


def _rebased(before: Json, after: Json, now: Json) -> Json:
    """A number moves by as much as it did, as a balance would, and a list grows by as much."""
    values = (before, after, now)
    if before in (now, after):
        return after if before == now else now
    if all(isinstance(value, dict) for value in values):
        return {k: _rebased(before.get(k), value, now.get(k)) for k, value in after.items()}
    if all(type(value) in (int, float) for value in values):
        return round(now + after - before, 9)
    if all(isinstance(value, list) for value in values) and after[: len(before)] == before:
        return now + after[len(before) :]
    return after
