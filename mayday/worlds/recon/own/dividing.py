"""Cuts books into items that a run can hold, and deals them to training and the holdout."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from zlib import crc32

from mayday.core.books_file import Part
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
    decided = [key.get(line) for line in ledger.lines]
    part_of = _dealt(ledger, decided)
    division, first_entry = Division(), len(ledger.lines)
    alike: dict[tuple[Part, str], dict[int, list[int]]] = defaultdict(dict)
    for place, entry in enumerate(ledger.entries.values(), first_entry):
        month = alike[part_of[place], entry["date"][:7]]
        month.setdefault(entry["amount_minor"], []).append(place)
    done: set[str] = set()
    for line, decision, part in zip(ledger.lines.values(), decided, part_of, strict=False):
        line_id = line["id"]
        if line_id in done or line_id in left_out:
            continue
        match = decision.match if decision else None
        subjects = match.lines if match else frozenset([line_id])
        known = decision and all(s in key for s in subjects if s != line_id)
        if (bearing := _bearing(ledger, subjects) if known else None) is None:
            division.crowded.append(line_id)
            continue
        done |= subjects - {line_id}
        held = {number[row] for row in bearing}
        # They cannot change the answer, but an agent that goes by amount may take one.
        same = alike[part, line["date"][:7]].get(line["amount_minor"], [])[:_LOOKALIKES_TRIED]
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


def _dealt(ledger: IndexedLedger, decided: Sequence[Decision | None]) -> list[Part]:
    """Each row's part. Rows that could bear on each other, however indirectly, share one."""
    groups = _groups(list(ledger.traits.values()), ledger.policy.window)
    sizes, matchable = array("i", [0]) * len(groups), bytearray(len(groups))
    found = []
    for group, decision in zip(groups, decided, strict=False):
        if decision:
            found += [group] * (not sizes[group])
            sizes[group] += 1
            matchable[group] |= bool(decision.match)
    # Matchable groups first, then the larger ones. One number sorts far quicker than a tuple.
    found.sort(key=lambda g: crc32(b"%d" % g) - (matchable[g] << 56) - (sizes[g] << 32))
    filled = dict.fromkeys(SHARES, 0)
    part_of: list[Part] = ["training"] * len(groups)
    for group in found:
        # The part that would then be least full, so that the largest groups go to training.
        size = sizes[group] / 2
        part_of[group] = part = min(SHARES, key=lambda p: (filled[p] + size) / SHARES[p])
        filled[part] += sizes[group]
    return [part_of[group] for group in groups]


def _groups(rows: Sequence[Traits], window: int) -> Sequence[int]:
    """For each row, the place of the row that stands for its group."""
    root = array("i", range(len(rows)))

    def find(place: int) -> int:
        while root[place] != place:
            root[place] = root[root[place]]
            place = root[place]
        return place

    for one, other in _links(rows, window):
        root[find(one)] = find(other)
    return array("i", map(find, range(len(rows))))


def _links(rows: Sequence[Traits], window: int) -> Iterator[tuple[int, int]]:
    """Neighbours in time that share a reference, or a name that some row has without one."""
    bare = {row.name: (row.name,) for row in rows if row.name and not row.reference}
    days = array("i", (row.day for row in rows))
    runs: dict[str | tuple[str], array[int]] = defaultdict(partial(array, "i"))
    for place, row in enumerate(rows):
        if row.reference:
            runs[row.reference].append(place)
        if name := bare.get(row.name):
            runs[name].append(place)
    for run in runs.values():
        for one, other in pairwise(sorted(run, key=days.__getitem__)):
            if days[other] - days[one] <= window:
                yield one, other
