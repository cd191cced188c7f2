"""Reads the matches that people made, and finds where the rules decide otherwise."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mayday.core.errors import InputError
from mayday.core.text import fold_reference
from mayday.worlds.recon.importing.files import read_grid
from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.headers import folded
from mayday.worlds.recon.importing.reading import at
from mayday.worlds.recon.own.stored import Posting
from mayday.worlds.recon.rules import Decision, Match


@dataclass(frozen=True)
class Disagreement:
    line: str
    past: list[str]
    """The entries that people matched it to."""
    rules: str


class Names:
    """Finds a row by its label, else by the id in its file, else by its reference."""

    def __init__(self, rows: Sequence[Posting], keys: Mapping[str, str]) -> None:
        self._ways: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(3)]
        for row in rows:
            spellings = row.id, keys[row.id], fold_reference(row.reference)
            for way, name in zip(self._ways, spellings, strict=True):
                way[name].append(row.id)

    def find(self, name: str, what: str) -> str:
        spellings = zip(self._ways, (name, name, fold_reference(name)), strict=True)
        found = next((way[one] for way, one in spellings if one and one in way), [])
        if len(found) != 1:
            problem = f"{', '.join(found[:4])} all have" if found else f"no {what} has"
            raise InputError(
                f"{problem} the id or reference {name[:40]!r}; a row can also be named by its "
                "place, as in bank:12 or ledger:40"
            )
        return found[0]


def read_matches(path: Path, lines: Names, entries: Names) -> dict[str, Match]:
    """By line. Each row pairs a line with an entry, and rows that share either are one match."""
    groups: dict[str, set[str]] = {}
    matched = set()
    with at(str(path)):
        rows = [(n, [text_of(cell) for cell in cells]) for n, cells in read_grid(path).rows()]
        rows = [(number, cells) for number, cells in rows if any(cells)]
        header = [set(folded(name).split()) for name in rows[0][1]] if rows else []
        columns = [
            next((n for n, name in enumerate(header) if name & words), -1)
            for words in ({"bank", "statement"}, {"ledger", "gl"})
        ]
        if -1 in columns or len(rows) < 2:
            raise InputError(
                "past matches need a header with `bank` and `ledger`, and a row a pair"
            )
        for number, cells in rows[1:]:
            with at(f"row {number}"):
                bank, ledger = ("".join(cells[column : column + 1]) for column in columns)
                line, entry = lines.find(bank, "bank line"), entries.find(ledger, "ledger entry")
            matched.add(line)
            small, large = sorted((groups.setdefault(i, {i}) for i in (line, entry)), key=len)
            if small is not large:
                large |= small
                groups.update(dict.fromkeys(small, large))
    distinct = {id(group): group for group in groups.values()}.values()
    matches = [Match(frozenset(g & matched), frozenset(g - matched)) for g in distinct]
    return {line: match for match in matches for line in match.lines}


def disagreements(past: Mapping[str, Match], key: Mapping[str, Decision]) -> list[Disagreement]:
    taken = {entry for match in set(past.values()) for entry in match.entries}
    found = []
    for line, decision in key.items():
        theirs, ours = past.get(line), decision.match
        if theirs != ours and (theirs or (ours and ours.entries & taken)):
            why = ", ".join(sorted(ours.entries)) if ours else decision.reason
            entries = sorted(theirs.entries)[:20] if theirs else []
            found.append(Disagreement(line, entries, f"{decision.outcome}: {why}"))
    return found
