"""Cuts books into items that a run can hold, and deals them to training and the holdout."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from zlib import crc32

from mayday.core.books_file import Part
from mayday.core.calls import Row
from mayday.worlds.recon.own.index import Crowded, IndexedLedger, Traits
from mayday.worlds.recon.own.stored import Item
from mayday.worlds.recon.rules import Decision

MAX_ITEM_ROWS = 40
SHARES: dict[Part, float] = {"training": 0.7, "sealed": 0.2, "gate": 0.1}
_LOOKALIKES = 2
_LOOKALIKES_TRIED = 8


@dataclass
class Division:
    parts: dict[Part, list[Item]] = field(default_factory=lambda: {part: [] for part in SHARES})
    crowded: list[str] = field(default_factory=list)


def decisions(ledger: IndexedLedger) -> dict[str, Decision]:
    """The answer key, for every line but those that are too crowded to decide."""
    decided = {}
    for line in ledger.lines:
        try:
            decided[line] = ledger.decide_under(line, ledger.policy)
        except Crowded:
            continue
    return decided


def divide(ledger: IndexedLedger, key: dict[str, Decision], left_out: Collection[str]) -> Division:
    rows = [*ledger.lines.values(), *ledger.entries.values()]
    number = {row["id"]: place for place, row in enumerate(rows)}
    part_of = _dealt(rows, ledger, key)
    alike: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for entry in ledger.entries.values():
        place = number[entry["id"]]
        alike[part_of[place], entry["amount_minor"], entry["date"][:7]].append(place)
    division, first_entry = Division(), len(ledger.lines)
    done: set[str] = set()
    for line_id, line in ledger.lines.items():
        if line_id in done or line_id in left_out:
            continue
        match = key[line_id].match if line_id in key else None
        subjects = match.lines if match else frozenset([line_id])
        bearing = _bearing(ledger, subjects) if all(s in key for s in subjects) else None
        if bearing is None:
            division.crowded.append(line_id)
            continue
        done |= subjects
        held, part = {number[row] for row in bearing}, part_of[number[line_id]]
        # They cannot change the answer, but an agent that goes by amount may take one.
        same = alike.get((part, line["amount_minor"], line["date"][:7]), [])[:_LOOKALIKES_TRIED]
        held.update([place for place in same if place not in held][:_LOOKALIKES])
        division.parts[part].append(
            Item(
                sorted(number[subject] for subject in subjects),
                sorted(number[entry] for entry in match.entries) if match else [],
                sorted(place for place in held if place < first_entry),
                sorted(place for place in held if place >= first_entry),
            )
        )
    return division


def _bearing(ledger: IndexedLedger, subjects: Iterable[str]) -> set[str] | None:
    """Rows on which these lines get the answer that they get on the whole books.

    Leaving rows out makes no new match, so it is enough to keep those that prove the answer.
    """
    held, policy = set(subjects), ledger.policy
    try:
        for line in [ledger.lines[subject] for subject in held]:
            held.update(entry["id"] for entry in ledger.entries_near(line))
            if line["status"] != "booked" or line["date"] <= policy.closed_through:
                continue
            found = list(islice(ledger.matches(line, policy), 2))
            if len(found) == 1:
                for entry in found[0].entries:
                    held.update(row["id"] for row in ledger.lines_near(ledger.entries[entry]))
                found += filter(None, [ledger.rival(found[0], policy, line)])
            for match in found:
                held |= match.lines | match.entries
    except Crowded:
        return None
    return held if len(held) <= MAX_ITEM_ROWS else None


def _dealt(rows: Sequence[Row], ledger: IndexedLedger, key: dict[str, Decision]) -> list[Part]:
    """Each row's part. Rows that could bear on each other, however indirectly, share one."""
    root = list(range(len(rows)))

    def find(place: int) -> int:
        while root[place] != place:
            root[place] = root[root[place]]
            place = root[place]
        return place

    for one, other in _links([ledger.traits[row["id"]] for row in rows], ledger.policy.window):
        root[find(one)] = find(other)
    sizes: Counter[int] = Counter()
    matchable = set()
    for place, row in enumerate(rows):
        if row["id"] in key:
            sizes[find(place)] += 1
            if key[row["id"]].match:
                matchable.add(find(place))
    filled = dict.fromkeys(SHARES, 0)
    part_of: dict[int, Part] = {}
    for group in sorted(sizes, key=lambda g: (g not in matchable, -sizes[g], crc32(b"%d" % g))):
        # The part that would then be least full, so that the largest groups go to training.
        size = sizes[group] / 2
        part_of[group] = part = min(SHARES, key=lambda p: (filled[p] + size) / SHARES[p])
        filled[part] += sizes[group]
    return [part_of.get(find(place), "training") for place in range(len(rows))]


def _links(rows: Sequence[Traits], window: int) -> Iterator[tuple[int, int]]:
    """Neighbours in time that share a reference, or a name that some row has without one."""
    bare = {row.name for row in rows if row.name and not row.reference}
    runs: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for place, row in enumerate(rows):
        if row.reference:
            runs["reference", row.reference].append((row.day, place))
        if row.name in bare:
            runs["name", row.name].append((row.day, place))
    for run in runs.values():
        for (day, one), (next_day, other) in pairwise(sorted(run)):
            if next_day - day <= window:
                yield one, other
