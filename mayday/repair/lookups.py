"""Learns, for each write, which read shows that it has landed. It goes by real replies."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import Call, Json, ids_in, listed
from mayday.core.canonical import canonical
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Effect
from mayday.interventions import reading
from mayday.interventions.lookups import ITSELF, STATUSES, Lookup, bag, field_of
from mayday.repair.probing import Sample

MOST_SAMPLES = 40
_MOST_DEPTH = 4


@dataclass(frozen=True)
class _Showing:
    """One write, and one read's reply before and after it."""

    sample: Sample
    before: Json
    after: Json


def learn_lookup(
    write: Tool, samples: Sequence[Sample], tools: Mapping[str, Tool]
) -> Lookup | None:
    """A list that holds a row more after every good write; or else, fields that each one sets.

    The best is a row that has the id which the write answered with, then a row that repeats its
    arguments, then a field, and last a row that says nothing of the write.
    """
    subject = subject_argument(write, samples) or ""
    found: list[tuple[tuple[object, ...], Lookup]] = []
    for bare, showings in _showings(write, samples[:MOST_SAMPLES], tools):
        read = tools[bare.read]
        lists = dict.fromkeys(_list_paths(showings[0].after, read))
        for rows in lists:
            found += _new_row(write, replace(bare, rows=rows), showings, read)
        for rows in (ITSELF, *lists):
            found += _set_fields(write, replace(bare, rows=rows), showings, read)
    if not found:
        return None
    best = max(found, key=lambda pair: (*pair[0], pair[1].subject == subject))[1]
    if not subject or (best.by and best.subject != subject):
        return replace(best, among_others=True)
    decides = all(sample.decides for sample in samples)
    outcomes = Counter(sample.outcome for sample in samples if sample.decides)
    told = (f for f, arg in best.same.items() if all(s.call.at(arg) == s.outcome for s in samples))
    return replace(
        best,
        subject=subject,
        decides=decides,
        outcome=outcomes.most_common(1)[0][0] if decides else "",
        outcome_in=next(told, ""),
    )


def subject_argument(write: Tool, samples: Sequence[Sample]) -> str | None:
    naming = (
        path
        for path in write.arguments.by_path
        if all(s.subjects and s.subjects[0] in ids_in(s.call.at(path)) for s in samples)
    )
    return next(naming, None)


def rows_made(lookup: Lookup, sample: Sample, tools: Mapping[str, Tool]) -> list[Json]:
    """The rows that the lookup's read shows after the sample's write, and not before."""
    call = lookup.call_for(tools[lookup.read], next(iter(lookup.subjects(sample.call)), None))
    before, after = (_replies(reads, tools) for reads in (sample.reads_before, sample.reads_after))
    shown = (side.get(content_hash(call), (call, None))[1] for side in (before, after))
    return _added(lookup, _Showing(sample, *shown))


def _showings(
    write: Tool, samples: Sequence[Sample], tools: Mapping[str, Tool]
) -> Iterator[tuple[Lookup, list[_Showing]]]:
    """Each way to bind a read to the write that was answered after every sample."""
    sides = [(_replies(s.reads_before, tools), _replies(s.reads_after, tools)) for s in samples]
    ways: dict[tuple[str, str, str], None] = {}
    for call, _ in sides[0][1].values():
        bound = [path for path in tools[call.tool].arguments.by_path if call.at(path) is not None]
        for subject in write.arguments.by_path if bound else [""]:
            ways[call.tool, next(iter(bound), ""), subject] = None
    for read, by, subject in ways:
        lookup, showings = Lookup(subject=subject, read=read, by=by, rows=ITSELF), []
        for sample, (before, after) in zip(samples, sides, strict=True):
            given = next(iter(lookup.subjects(sample.call)), None)
            if (key := content_hash(lookup.call_for(tools[read], given))) not in after:
                break
            showings.append(_Showing(sample, before.get(key, (None, None))[1], after[key][1]))
        else:
            yield lookup, showings


def _replies(reads: Sequence[Effect], tools: Mapping[str, Tool]) -> dict[str, tuple[Call, Json]]:
    """By a hash of the call, with the pages of a listing joined."""
    pages: dict[str, tuple[Call, list[Json]]] = {}
    for effect in (one for one in reads if one.call.tool in tools and not one.reply.error):
        paging = tools[effect.call.tool].paging
        call = effect.call.without(paging.cursor if paging else None)
        if call == effect.call or content_hash(call) not in pages:
            pages[content_hash(call)] = call, []
        pages[content_hash(call)][1].append(effect.reply.value)
    return {
        key: (call, reading.joined(tools[call.tool], every) if len(every) > 1 else every[0])
        for key, (call, every) in pages.items()
    }


def _list_paths(value: Json, read: Tool, path: str = "", depth: int = 0) -> Iterator[str]:
    if path in read.lists and read.lists[path].type == "map":
        yield path + paths.EACH_VALUE
    elif isinstance(value, list):
        yield path
        for item in value if depth < _MOST_DEPTH else ():
            if isinstance(item, dict):
                yield from _list_paths(item, read, path + paths.EACH_ITEM, depth + 1)
    elif isinstance(value, dict) and depth < _MOST_DEPTH:
        for name, item in value.items():
            yield from _list_paths(item, read, paths.joined(path, name), depth + 1)


def _added(lookup: Lookup, showing: _Showing) -> list[Json]:
    before, after = lookup.listed(showing.before), lookup.listed(showing.after)
    left = Counter(map(content_hash, before))
    added = []
    for row in after:
        left[mark := content_hash(row)] -= 1
        added += [row] * (left[mark] < 0)
    return added if len(after) > len(before) else []


def _new_row(
    write: Tool, lookup: Lookup, showings: Sequence[_Showing], read: Tool
) -> Iterator[tuple[tuple[object, ...], Lookup]]:
    made = []
    for showing in showings:
        if not (added := _added(lookup, showing)):
            return
        call = showing.sample.call
        made.append((call, max(added, key=lambda row: len(_repeated(write, [(call, row)])))))
    spec = lookup.spec(read)
    same = _repeated(write, made)
    if not (lookup.by or same):
        return
    named = (path for path in _fields(made[0][1]) if paths.last_name(path) in STATUSES)
    seen = {path: {field_of(row, path) for _, row in made} for path in named if path not in same}
    answered = all(
        spec and isinstance(row, dict) and spec.id_of(row) in _values(showing.sample.reply.value)
        for showing, (_, row) in zip(showings, made, strict=True)
    )
    among_others = not lookup.by or any(lookup.listed(showing.before) for showing in showings)
    statuses = {p: tuple(sorted(v)) for p, v in seen.items() if all(type(s) is str for s in v)}
    merit = (3 if answered else 2 if same else 0, not among_others, bool(lookup.by), len(same))
    lookup = replace(lookup, same=same, statuses=statuses, among_others=among_others)
    yield merit, replace(lookup, answers_with_id=answered)


def _set_fields(
    write: Tool, lookup: Lookup, showings: Sequence[_Showing], read: Tool
) -> Iterator[tuple[tuple[object, ...], Lookup]]:
    pairs = []
    for showing in showings:
        rows = [lookup.listed(reply) for reply in (showing.before, showing.after)]
        if len(rows[0]) != len(rows[1]):
            return
        changed = [(old, new) for old, new in zip(*rows, strict=True) if old != new]
        if len(changed) == 1 and all(isinstance(row, dict) for row in changed[0]):
            pairs.append((showing.sample.call, *changed[0]))
        elif changed:
            return
    # A write that sets what already stands changes nothing, which says nothing against the read.
    if len(pairs) * 2 <= len(showings):
        return
    repeated = _repeated(write, [(call, new) for call, _, new in pairs])
    moved = {f for f in repeated if any(field_of(o, f) != field_of(n, f) for _, o, n in pairs)}
    sets = {field: argument for field, argument in repeated.items() if field in moved}
    arguments = write.arguments.by_path
    same = {f: a for f, a in repeated.items() if f not in moved and arguments[a].type == "id"}
    leaves = dict(_left(pairs, sets, lookup, read)) if len(pairs) == len(showings) else {}
    if (sets or leaves) and (same or lookup.rows == ITSELF):
        found = replace(
            lookup, sets=sets, leaves=leaves, same={} if lookup.rows == ITSELF else same
        )
        # The read that says most of a record is its own. A smaller one may only reflect the change.
        merit = (1, bool(lookup.by), len(sets), len(_fields(pairs[0][2])))
        yield merit, replace(found, among_others=not lookup.by)


def _left(
    pairs: Sequence[tuple[Call, Json, Json]], sets: Mapping[str, str], lookup: Lookup, read: Tool
) -> Iterator[tuple[str, str | bool]]:
    """The flags and statuses that every write changes to one value."""
    spec = lookup.spec(read)
    for path, value in _fields(pairs[0][2]).items():
        described = spec.by_path.get(path) if spec else None
        is_enum = described is not None and described.type == "enum"
        is_status = isinstance(value, str) and (is_enum or paths.last_name(path) in STATUSES)
        always = all(field_of(old, path) != field_of(new, path) == value for _, old, new in pairs)
        if path not in sets and (is_status or isinstance(value, bool)) and always:
            yield path, value


def _fields(row: Json, path: str = "") -> dict[str, Json]:
    """By path, through nested records. A list stays whole."""
    if not isinstance(row, dict):
        return {path or ITSELF: row}
    parts = (_fields(item, paths.joined(path, name)) for name, item in row.items())
    return {name: value for part in parts for name, value in part.items()}


def _repeated(write: Tool, made: Sequence[tuple[Call, Json]]) -> dict[str, str]:
    """For each field of the rows, the argument that it repeats whenever that is given."""
    same: dict[str, str] = {}
    fields = dict.fromkeys(path for _, row in made for path in _fields(row))
    for field in fields:
        options = []
        for argument in (path for path in write.arguments.by_path if path != write.precondition):
            given = [(value, row) for call, row in made if (value := call.at(argument)) is not None]
            if given and all(bag(field_of(row, field)) == bag(value) for value, row in given):
                related = bool(set(paths.words(field)) & set(paths.words(argument)))
                # Two flags, or two zeros, may agree by chance.
                if related or any(_is_telling(value) for value, _ in given):
                    options.append((paths.last_name(field) == paths.last_name(argument), argument))
        if options:
            same[field] = max(options, key=lambda option: option[0])[1]
    return same


def _is_telling(value: Json) -> bool:
    return any(
        not isinstance(v, bool) and canonical(v) not in ("", "0", "1") for v in listed(value)
    )


def _values(reply: Json) -> set[str]:
    return {str(value) for _, value in paths.leaves(reply)}
