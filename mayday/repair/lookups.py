"""Learns, for each write, which read shows that it has landed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from mayday.core.calls import Json, Row, listed
from mayday.core.tools import Field, Tool
from mayday.interventions.lookups import Lookup
from mayday.repair.probing import Sample, Sight


def learn_lookup(
    write: Tool, samples: Sequence[Sample], tools: Mapping[str, Tool]
) -> Lookup | None:
    """A list that is empty before every good write and holds one row afterwards.

    Of several, the best is the one whose row has the id that the write answered with, and then
    the one that repeats most of its arguments.
    """
    subject = subject_argument(write, samples)
    found = [] if subject is None else list(_witnesses(write, subject, samples, tools))
    return max(found, key=lambda pair: (pair[0], len(pair[1].same)))[1] if found else None


def subject_argument(write: Tool, samples: Sequence[Sample]) -> str | None:
    naming = (
        name
        for name in write.args
        if all(sample.subjects[0] in listed(sample.call.args.get(name)) for sample in samples)
    )
    return next(naming, None)


def _witnesses(
    write: Tool, subject: str, samples: Sequence[Sample], tools: Mapping[str, Tool]
) -> Iterator[tuple[bool, Lookup]]:
    for read, by in samples[0].after:
        for name, spec in tools[read].lists.items():
            seen = [
                (
                    _rows(s.before, read, by, spec, s.subjects[0]),
                    _rows(s.after, read, by, spec, s.subjects[0]),
                )
                for s in samples
            ]
            if any(before or len(after) != 1 for before, after in seen):
                continue
            made = [(sample, after[0]) for sample, (_, after) in zip(samples, seen, strict=True)]
            same = _repeated(write, spec, made)
            outcome_in = next((f for f in same if all(row[f] == s.outcome for s, row in made)), "")
            lookup = Lookup(
                subject=subject,
                read=read,
                by=by,
                rows=name,
                same=same,
                settled={
                    field: made[0][1][field]
                    for field, kind in spec.fields.items()
                    if kind.type == "bool" and len({row[field] for _, row in made}) == 1
                },
                decides=all(sample.decides for sample in samples),
                outcome=Counter(s.outcome for s in samples if s.decides).most_common(1)[0][0]
                if samples[0].decides
                else "",
                outcome_in=outcome_in,
            )
            yield (
                all(_answered(sample.reply.value, row.get(spec.key or "")) for sample, row in made),
                lookup,
            )


def _rows(sight: Sight, read: str, by: str, spec: Field, subject: str) -> list[Row]:
    calls = [rows for call, rows in sight.get((read, by), ()) if call.names(subject)]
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
            sorted(listed(row[field])) == sorted(listed(s.call.args.get(argument)))
            for s, row in made
        )
    }


def _answered(reply: Json, record: Json) -> bool:
    return record in (reply.values() if isinstance(reply, dict) else [reply])
