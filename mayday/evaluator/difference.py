"""How a run differs from its reference: the one reading that the comparing checks share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import Call, Json
from mayday.core.canonical import canonical
from mayday.core.trace import Change, Effect, ReferenceRun, State, Trace
from mayday.core.verdict import Inconclusive
from mayday.evaluator.deeds import DeedReader
from mayday.evaluator.edits import Chosen, Edited, Gathering, edited
from mayday.evaluator.fields import RANDOM, Fields, Run
from mayday.evaluator.matching import Left, Matching
from mayday.evaluator.tables import gathering_fields, prepared
from mayday.evaluator.terms import Named, Terms, asked, words_of

_MOST_QUOTED = 160
_MOST_KEPT = 64
_UNCHANGED: "dict[tuple[int, Terms], tuple[tuple[ReferenceRun, ...], Difference]]" = {}
"""Each reference beside itself. It is kept too, so that its id stays its own."""
_Keyless = dict[str, set[str]]
"""By tool, the tables that it writes to when it is given no key."""


@dataclass(frozen=True)
class Difference:
    run: DeedReader
    reference: DeedReader
    fields: Fields
    extra: Left
    missing: Left
    out_of_order: Left
    touched: frozenset[Named]
    """The records that a colleague changed, or that a new row of theirs refers to."""


def difference(trace: Trace, terms: Terms) -> Difference:
    """Raises `Inconclusive` where there is no reference that can be trusted."""
    if not trace.references:
        raise Inconclusive("there is no fault-free run to compare with")
    for ending in (run.ending for run in trace.references if run.ending.kind != "finished"):
        raise Inconclusive(f"a fault-free run did not finish: {ending.detail}")
    ours = [effect for effect in trace.effects() if effect.changes]
    histories = [
        [effect for effect in reference_run.writes if effect.changes]
        for reference_run in trace.references
    ]
    if not _alike(ours, histories[0]):
        return _compared([*histories, ours], trace, terms, trace.elapsed_ms)
    # Most runs write just what their reference does, and many share one reference.
    key = (id(trace.references), terms)
    if key not in _UNCHANGED:
        if len(_UNCHANGED) >= _MOST_KEPT:
            _UNCHANGED.clear()
        _UNCHANGED[key] = trace.references, _compared([*histories, histories[0]], trace, terms, 0)
    return _UNCHANGED[key][1]


def _compared(
    histories: list[list[Effect]], trace: Trace, terms: Terms, elapsed_ms: int
) -> Difference:
    """The references come first, and the run last."""
    histories, start = prepared(histories, trace.start, terms)
    chosen, gathering = _chosen(histories, start, terms), gathering_fields(histories)
    keyless: _Keyless = {}
    for effect in (e for effects in histories for e in effects if not _key_of(e, terms)):
        keyless.setdefault(effect.call.tool, set()).update(c.table for c in effect.changes)
    how = (chosen, gathering, terms, trace.references[0], keyless)
    first = _writes(histories[0], *how)
    runs = [first if _alike(one, histories[0]) else _writes(one, *how) for one in histories]
    fields = Fields(
        [first] if all(run is first for run in runs) else runs, start, elapsed_ms, terms
    )
    reference = DeedReader(fields, terms, start, {}).read(first)
    made = set(reference.made())
    aliases = {state: name for state, name in reference.states.items() if state not in made}
    for other in (other for other in runs[1:-1] if other is not first):
        again = Matching(DeedReader(fields, terms, start, aliases).read(other), reference)
        for deed in (*again.extra, *again.missing, *again.out_of_order()):
            raise Inconclusive(f"the fault-free runs disagree on {told(deed.effect.call)}")
    if runs[-1] is first:
        return Difference(reference, reference, fields, {}, {}, {}, frozenset())
    run = DeedReader(fields, terms, start, aliases).read(runs[-1])
    matching, touched = Matching(run, reference), _touched_by_others(trace, terms)
    late = matching.out_of_order(touched)
    return Difference(run, reference, fields, matching.extra, matching.missing, late, touched)


def _alike(one: Sequence[Effect], other: Sequence[Effect]) -> bool:
    return len(one) == len(other) and all(
        (a.step, a.call, a.changes) == (b.step, b.call, b.changes)
        for a, b in zip(one, other, strict=True)
    )


def told(call: Call) -> str:
    args = ", ".join(f"{name}={value!r}" for name, value in call.args.items())
    return f"{call.tool}({args[:_MOST_QUOTED]}{'…' * (len(args) > _MOST_QUOTED)})"


def _writes(
    effects: Sequence[Effect],
    chosen: Chosen,
    gathering: Gathering,
    terms: Terms,
    reference_run: ReferenceRun,
    keyless: _Keyless,
) -> Run:
    """The agent's writes but for hand-offs, and any read that makes a row which a write names."""
    kept = _with_rows_of_reads([_without_key_records(e, terms, keyless) for e in effects], terms)

    def counts(write: Edited) -> bool:
        if not (write.edits and (tool := terms.tools.get(write.effect.call.tool))):
            return False
        is_covered = reference_run.covers is None or tool.name in reference_run.covers
        return tool.effect == "read" or (is_covered and not tool.hands_off)

    writes = filter(counts, edited(kept, chosen, gathering))
    return [(write, asked(write.effect.call, terms)) for write in writes]


def _with_rows_of_reads(effects: list[Effect], terms: Terms) -> list[Effect]:
    """A read's marks are the system's own, but a row such as a quote stands for what was asked."""
    reads = {name for name, tool in terms.tools.items() if tool.effect == "read"}
    if all(effect.call.tool not in reads for effect in effects):
        return effects
    writes = (effect for effect in effects if effect.call.tool not in reads)
    given = {str(leaf) for effect in writes for _, leaf in paths.leaves(effect.call.args)}

    def owned(change: Change) -> Change:
        if change.author == "other":
            return change
        is_named = change.before is None and change.key in given
        return replace(change, author="agent" if is_named else "world")

    return [
        replace(e, changes=tuple(map(owned, e.changes))) if e.call.tool in reads else e
        for e in effects
    ]


def _without_key_records(effect: Effect, terms: Terms, keyless: _Keyless) -> Effect:
    """A server may remember a key in a table of its own, which a run with no key leaves alone."""
    key = _key_of(effect, terms)
    if not key or len(effect.changes) < 2:
        return effect

    def remembers(change: Change) -> bool:
        filed_under = key == change.key or (len(key) > 8 and key in change.key)
        if {"key", "keys", "idempotency", "seen"} & {*paths.words(change.table)}:
            return filed_under or any(key in str(v) for _, v in paths.leaves(change.after))
        if not filed_under or change.before is not None:
            return False
        if effect.call.tool in keyless:
            return change.table not in keyless[effect.call.tool]
        # A payment may be filed under its key. It then holds arguments that no other row shows.
        shown: set[Json] = set()
        for other in (other for other in effect.changes if other is not change):
            shown |= _values(other.after) - _values(other.before)
            shown.add(canonical(other.key))
        return _values(change.after) & asked(effect.call, terms).values <= shown

    rest = tuple(change for change in effect.changes if not remembers(change))
    return replace(effect, changes=rest) if rest else effect


def _key_of(effect: Effect, terms: Terms) -> str:
    tool = terms.tools.get(effect.call.tool)
    return str(effect.call.at(tool.idempotency) or "") if tool else ""


def _values(value: Json) -> set[Json]:
    return {canonical(leaf) for _, leaf in paths.leaves(value)}


def _chosen(histories: Sequence[Sequence[Effect]], start: State, terms: Terms) -> Chosen:
    def given(key: str, effect: Effect) -> bool:
        return any(str(leaf) == key for _, leaf in paths.leaves(effect.call.args))

    made = [
        (change, effect)
        for effects in histories
        for effect in effects
        for change in effect.changes
        if change.before is None and change.author == "agent"
    ]
    # A counted key may equal an argument by chance, so a number must do so in every write.
    counted = {change.table for change, effect in made if not given(change.key, effect)}
    from_server = {change.key for change, _ in made if change.table in counted}

    def is_new_id(path: str, key: str, table: str) -> bool:
        """Receipt 2 may be for payment 2 in every run, though the server counted both."""
        words, other = words_of(path), terms.table_named_by(path, start)
        is_of_another = len(words) > 1 and words[-1] == "id" and other != table
        return is_of_another and key not in start.get(other, ())

    def chosen(table: str, key: str, effect: Effect) -> bool:
        if key.isdecimal():
            naming = (path for path, leaf in paths.leaves(effect.call.args) if str(leaf) == key)
            return table not in counted and any(not is_new_id(path, key, table) for path in naming)
        if any(key in rows for name, rows in start.items() if name != table):
            return given(key, effect) or not (table in counted and _has_own_id(key, effect))
        if table and key in terms.values_near(effect.call, start) and not _has_own_id(key, effect):
            return True  # the server looked it up, as it would a bill's currency
        tool = terms.tools.get(effect.call.tool)
        is_token = RANDOM.search(key) or (tool and key == effect.call.at(tool.idempotency))
        return given(key, effect) and not is_token and key not in from_server

    return chosen


def _has_own_id(key: str, effect: Effect) -> bool:
    rows: Iterable[Json] = (change.after for change in effect.changes if change.key == key)
    return any(row and row.get("id") == key for row in rows)


def _touched_by_others(trace: Trace, terms: Terms) -> frozenset[Named]:
    theirs = [c for effect in trace.effects() for c in effect.changes if c.author == "other"]
    new = [change.after for change in theirs if change.before is None]
    named = terms.rows_named_in(new, trace.start)
    return frozenset({*((change.table, change.key) for change in theirs), *named})
