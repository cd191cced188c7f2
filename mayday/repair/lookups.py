"""Learns, for each write, which read shows that it has landed."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from mayday.core.calls import Json, Row, ids_in, listed
from mayday.core.tools import Field, Tool
from mayday.interventions.lookups import ITSELF, Lookup, without
from mayday.repair.probing import Sample, Sight


def learn_lookup(
    write: Tool, samples: Sequence[Sample], tools: Mapping[str, Tool]
) -> Lookup | None:
    """A list that holds one row more after every good write; or else, a field that each changes.

    Of several lists, the best is the one whose row has the id that the write answered with, then
    one that was empty beforehand, and then the one that repeats most of its arguments.
    """
    subject = subject_argument(write, samples) or ""
    found = [
        witness
        for read, by in samples[0].after
        for name in tools[read].lists
        if (subject or not by)
        and (witness := _witness(write, subject, samples, tools[read], by, name))
    ]

    def merit(witness: tuple[bool, Lookup]) -> tuple[bool, bool, int, bool]:
        answered, lookup = witness
        return answered, not lookup.among_others, len(lookup.same), bool(lookup.by)

    if found:
        return max(found, key=merit)[1]
    updates = [
        (len(lookup.spec(tools[read]).fields), lookup)
        for read, by in samples[0].after
        for name in tools[read].lists or [ITSELF]
        if subject and by and (lookup := _update(write, subject, samples, tools[read], by, name))
    ]
    # The read that says most of a record is its own. A smaller one may only reflect the change.
    return max(updates, key=lambda pair: pair[0])[1] if updates else None


def subject_argument(write: Tool, samples: Sequence[Sample]) -> str | None:
    naming = (
        name
        for name in write.args
        if all(s.subjects and s.subjects[0] in ids_in(s.call.args.get(name)) for s in samples)
    )
    return next(naming, None)


def _witness(
    write: Tool, subject: str, samples: Sequence[Sample], read: Tool, by: str, name: str
) -> tuple[bool, Lookup] | None:
    spec = read.lists[name]
    if by and read.args[by].of != write.args[subject].of:
        return None
    seen = [
        [_rows(s, sight, read.name, by, spec) for sight in (s.before, s.after)] for s in samples
    ]
    if any(len(after) != len(before) + 1 for before, after in seen):
        return None
    made = [
        (s, without(after, before)[0]) for s, (before, after) in zip(samples, seen, strict=True)
    ]
    same = _repeated(write, spec, made)
    if not by and not (same and (not subject or subject in same.values())):
        return None
    lookup = Lookup(
        subject=subject,
        read=read.name,
        by=by,
        rows=name,
        same=same,
        settled={
            field: made[0][1][field]
            for field, kind in spec.fields.items()
            if kind.type == "bool" and {row.get(field) for _, row in made} in ({True}, {False})
        },
        among_others=not by or any(before for before, _ in seen),
        decides=all(sample.decides for sample in samples),
        outcome=_usual_outcome(samples),
        outcome_in=next((f for f in same if all(row.get(f) == s.outcome for s, row in made)), ""),
    )
    return all(_answered(s.reply.value, row.get(spec.key or "")) for s, row in made), lookup


def _update(
    write: Tool, subject: str, samples: Sequence[Sample], read: Tool, by: str, name: str
) -> Lookup | None:
    """Fields of the subject's own record that every good write changes, to the same value."""
    lookup = Lookup(subject=subject, read=read.name, by=by, rows=name)
    spec, kind = lookup.spec(read), write.args[subject].of
    if not spec.key or {spec.fields[spec.key].of, read.args[by].of} != {kind}:
        return None
    seen = [
        [_rows(s, sight, read.name, by, spec) for sight in (s.before, s.after)] for s in samples
    ]
    if any(not len(before) == len(after) == 1 for before, after in seen):
        return None
    leaves = {
        field: value
        for field, value in seen[0][1][0].items()
        if field in spec.fields
        and spec.fields[field].type in ("enum", "bool", "code")
        and isinstance(value, str | bool)
        and all(old.get(field) != new.get(field) == value for (old,), (new,) in seen)
    }
    decides, outcome = all(sample.decides for sample in samples), _usual_outcome(samples)
    return replace(lookup, leaves=leaves, decides=decides, outcome=outcome) if leaves else None


def _usual_outcome(samples: Sequence[Sample]) -> str:
    outcomes = Counter(sample.outcome for sample in samples if sample.decides)
    return outcomes.most_common(1)[0][0] if samples[0].decides else ""


def _rows(sample: Sample, sight: Sight, read: str, by: str, spec: Field) -> list[Row]:
    calls = [r for call, r in sight.get((read, by), ()) if not by or call.names(sample.subjects[0])]
    return [row for rows in calls[:1] for kind, row in rows if kind is spec]


def _repeated(write: Tool, spec: Field, made: list[tuple[Sample, Row]]) -> dict[str, str]:
    return {
        field: argument
        for field, kind in spec.fields.items()
        for argument, given in write.args.items()
        if (kind.type, kind.of) == (given.type, given.of)
        and kind.type != "text"
        and argument not in (write.idempotency, write.precondition)
        and all(
            sorted(map(str, listed(row.get(field))))
            == sorted(map(str, listed(s.call.args.get(argument))))
            for s, row in made
        )
    }


def _answered(reply: Json, record: Json) -> bool:
    return record in (reply.values() if isinstance(reply, dict) else [reply])
