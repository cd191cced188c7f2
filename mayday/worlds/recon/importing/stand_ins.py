"""Replaces names, references and accounts with stand-ins that match exactly as they did."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from mayday.core.text import fold_name, fold_reference
from mayday.worlds.recon.own.stored import Posting


class _Series:
    """Numbered as they are met. A hash would let a guessed name be confirmed."""

    def __init__(self, fold: Callable[[str], str], *spellings: str) -> None:
        self._fold, self._spellings = fold, spellings
        self._met: dict[str, tuple[int, dict[str, int]]] = {}

    def __call__(self, text: str) -> str:
        if not (folded := self._fold(text)):
            return ""
        number, ways = self._met.setdefault(folded, (len(self._met) + 1, {}))
        # What was spelled in several ways still is, so that the work stays as awkward.
        way = ways.setdefault(text, len(ways))
        return self._spellings[way % len(self._spellings)].format(number)


def with_stand_ins(*sides: Iterable[Posting]) -> list[list[Posting]]:
    name = _Series(fold_name, "Party {:04d}", "PARTY {:04d} Ltd", "party {:04d}, Inc.")
    reference = _Series(fold_reference, "REF-{:06d}", "ref {:06d}", "REF/{:06d}")
    account = _Series(str, "account-{}")
    return [
        [
            replace(
                row,
                account=account(row.account),
                counterparty=name(row.counterparty),
                reference=reference(row.reference),
                memo="",
            )
            for row in rows
        ]
        for rows in sides
    ]
