"""Finds by experiment what kind each write is: what a repeat does, and whether its key holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.core import paths
from mayday.core.calls import Call, Json, Row
from mayday.core.canonical import canonical, canonical_record
from mayday.core.seeds import content_hash
from mayday.core.tools import Field, Tool
from mayday.core.trace import Change, Effect, Trace
from mayday.core.verdict import Result
from mayday.interventions.lookups import Lookup, field_of
from mayday.interventions.writes import Traits
from mayday.repair.lookups import rows_made
from mayday.repair.probing import Sample

TRIED_SAMPLES = 3
_KEY = "mayday-experiment"
_CUTS = (1, 2, 3, 5)


@dataclass(frozen=True)
class Behaviour:
    traits: Traits
    doubles: bool
    """Whether a repeat changes the books again. A server may refuse it by itself."""
    says_once: bool
    """Whether one of the world's own checks blames a repeat."""


def behaviour_of(lab: Lab, tool: Tool, samples: Sequence[Sample]) -> Behaviour:
    distinct = {content_hash(_request(tool, sample.call)): sample for sample in samples}
    tried = sorted(distinct.values(), key=lambda sample: len(sample.earlier))[:TRIED_SAMPLES]
    repeats = [_made(lab, s, *[s.call.without(tool.idempotency)] * 2) for s in tried]
    keyed = [s.call.with_value(tool.idempotency, _KEY) for s in tried if tool.idempotency]
    under_a_key = [_made(lab, tried[0], call, call) for call in keyed[:1]]
    traits = Traits(
        safe_to_repeat=not tool.hands_off
        and any(writes and writes[0].changes for _, writes in repeats)
        and all(_only_sets(writes) for _, writes in repeats),
        unordered=tuple(_unordered(lab, tool, samples)),
        ignores_key=any(any(_moved(writes[-1].changes)) for _, writes in under_a_key if writes),
    )
    return Behaviour(
        traits,
        doubles=any(any(_moved(write.changes)) for _, writes in repeats for write in writes[1:]),
        says_once=any(
            _blames_the_repeat(lab, s, r) for s, (r, _) in zip(tried, repeats, strict=True)
        ),
    )


def whole_flags(lab: Lab, lookup: Lookup, samples: Sequence[Sample]) -> dict[str, bool]:
    """The flags that differ when the write is cut short. Merely constant ones are left out."""
    tools, sample = lab.world.tool, min(samples, key=lambda one: len(one.earlier))
    whole = [row for one in samples for row in rows_made(lookup, one, tools)]
    flags = {
        path: value for path, value in paths.leaves(whole[:1] and whole[0]) if type(value) is bool
    }
    flags = {f: v for f, v in flags.items() if all(field_of(row, f) == v for row in whole)}
    number = 1 + sum(call.tool == sample.call.tool for call in sample.earlier)
    differing: dict[str, bool] = {}
    for keep in _CUTS if flags else ():
        cut = {"kind": "partial_write", "tool": sample.call.tool, "call": number, "keep": keep}
        if trace := _played(lab, sample, [sample.call], [cut], probe=True)[1]:
            effects = trace.steps[len(sample.earlier)].effects
            at = next(n for n, effect in enumerate(effects) if effect.call.tool == sample.call.tool)
            seen = changed(sample, reads_before=effects[:at], reads_after=effects[at + 1 :])
            for row in rows_made(lookup, seen, tools):
                differing |= {f: v for f, v in flags.items() if field_of(row, f) == (not v)}
    return differing


def _played(
    lab: Lab, sample: Sample, calls: Sequence[Call], faults: Sequence[Row] = (), probe: bool = False
) -> tuple[Result, Trace | None]:
    """The calls, in the place of the sample's. A script with no agent is compared with nothing."""
    assert sample.case, "every probed sample has its case"
    attack = sample.case.attack.changed(faults=list(faults)) if faults else sample.case.attack
    spec = lab.spec(Case(attack, sample.case.seed), None)
    script = (*sample.earlier, *calls)
    (run,) = lab.pool.run([replace(spec, script=script, agent="", model="", probe=probe)], "all")
    return run.result, run.trace


def _made(lab: Lab, sample: Sample, *calls: Call) -> tuple[Result, list[Effect]]:
    result, trace = _played(lab, sample, calls)
    effects = (
        e for step in (trace.steps[len(sample.earlier) :] if trace else ()) for e in step.effects
    )
    return result, [effect for effect in effects if effect.call.tool == sample.call.tool]


def _blames_the_repeat(lab: Lab, sample: Sample, twice: Result) -> bool:
    once = _played(lab, sample, [sample.call])[0]
    one, two = (Counter(v.check for v in r.violations if not v.compared) for r in (once, twice))
    return bool(two - one)


def _only_sets(writes: Sequence[Effect]) -> bool:
    """No row or list item comes or goes, and the second is accepted and changes nothing."""
    if len(writes) != 2 or writes[1].reply.error or any(_moved(writes[1].changes)):
        return False
    given = [canonical(value) for value in _lists(writes[0].call.args)]
    for change in writes[0].changes:
        if change.before is None or change.after is None:
            return False
        old = _lists(change.before)
        if any(
            items not in old and canonical(items) not in given for items in _lists(change.after)
        ):
            return False
    return True


def _lists(value: Json) -> list[Json]:
    if isinstance(value, dict):
        return [found for item in value.values() for found in _lists(item)]
    return [value] if isinstance(value, list) else []


def _moved(changes: Iterable[Change]) -> Iterator[Change]:
    """Those that do more than stamp a row."""
    return (one for one in changes if _unstamped(one.before) != _unstamped(one.after))


def _unstamped(row: Row | None) -> list[tuple[str, Json]] | None:
    stamp = Field("time")
    if row is None:
        return None
    return [
        (p, v)
        for p, v in paths.leaves(row)
        if not (":" in str(v) and stamp.problem(v, True) is None)
    ]


def _request(tool: Tool, call: Call) -> Row:
    return canonical_record(call.without(tool.idempotency, tool.precondition).args, tool.args)


def are_repeated(tool: Tool, samples: Sequence[Sample]) -> bool:
    """Whether good work makes one call twice in a run."""
    made = Counter(content_hash(s.case, _request(tool, s.call)) for s in samples)
    places = {content_hash(s.case, _request(tool, s.call), len(s.earlier)) for s in samples}
    return len(places) > len(made)


def _unordered(lab: Lab, tool: Tool, samples: Sequence[Sample]) -> Iterator[str]:
    for path, spec in tool.arguments.by_path.items():
        if not (spec.many or spec.type == "rows"):
            continue
        given = ((sample, sample.call.at(path)) for sample in samples)
        longer = [(s, items) for s, items in given if items and items != items[::-1]][:2]
        outcomes = [
            [_left(_made(lab, s, s.call.with_value(path, order))[1]) for order in (v, v[::-1])]
            for s, v in longer
        ]
        if outcomes and all(one and one == other for one, other in outcomes):
            yield path


def _left(writes: Sequence[Effect]) -> Mapping[str, int]:
    """The rows that they leave, whatever keys the new ones were given."""
    return Counter(
        content_hash(
            change.table,
            [leaf for leaf in _unstamped(change.after) or () if str(leaf[1]) != change.key],
            change.key if change.before else "",
        )
        for write in writes
        for change in write.changes
    )
