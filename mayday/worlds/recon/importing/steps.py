"""Weighs a way of reading a table's amounts against the steps from one balance to the next."""

from collections.abc import Hashable, Sequence
from itertools import pairwise

from mayday.worlds.recon.importing import amounts
from mayday.worlds.recon.importing.records import Table


class Steps:
    def __init__(
        self,
        balances: Sequence[int | None],
        accounts: Sequence[Hashable],
        opening: int | None = None,
        closing: int | None = None,
    ) -> None:
        """There is a balance and an account for each line. A line that is not booked has none."""
        self._booked = [n for n, account in enumerate(accounts) if account is not None]
        self._steps: list[tuple[int, int, int]] = []
        last: dict[Hashable, int] = {}
        for later in self._booked:
            earlier = last.get(accounts[later])
            last[accounts[later]] = later
            before, after = None if earlier is None else balances[earlier], balances[later]
            if earlier is not None and before is not None and after is not None:
                self._steps.append((earlier, later, after - before))
        self._firsts: list[tuple[int, int]] = []
        self._whole = None
        if len(last) == 1 and opening is not None:
            ends = ((n, balances[n]) for n in (self._booked[0], self._booked[-1]))
            self._firsts = [(n, balance - opening) for n, balance in ends if balance is not None]
            self._whole = None if closing is None else closing - opening
        self.count = len(self._steps) + bool(self._firsts) + (self._whole is not None)
        self.cover_every_line = bool(self._firsts) or self._whole is not None
        stated = [b for b in (*balances, opening, closing) if b]
        self.all_negative = bool(stated) and max(stated) < 0

    def held(self, nets: Sequence[int]) -> int:
        """How many steps these amounts explain, with the oldest row or the newest first."""
        down = sum(step == nets[later] for _, later, step in self._steps)
        up = sum(-step == nets[earlier] for earlier, _, step in self._steps)
        first = any(step == nets[line] for line, step in self._firsts)
        whole = self._whole is not None and self._whole == sum(nets[n] for n in self._booked)
        return max(down, up) + first + whole

    def prove(self, nets: Sequence[int]) -> bool:
        return 0 < self.count == self.held(nets)

    def oppose(self, nets: Sequence[int]) -> bool:
        """Whether the balances fall by what these amounts say came in."""
        if not self.count or (held := self.held(nets)) == self.count:
            return False
        return self.held([-net for net in nets]) > max(held, self.count / 2)


def moved_by(table: Table, columns: Sequence[int]) -> list[bool | None]:
    """For each two neighbouring lines, whether their balances differ by an amount that either has.

    This needs no signs and no accounts, so it can help to decide them. It is None with no balances.
    """
    balance = table.layout.column.get("balance")
    texts = [] if balance is None else table.texts(balance)
    if not (balances := amounts.roughly(texts)):
        return []
    sizes = [list(map(abs, amounts.roughly(table.texts(column)) or [])) for column in columns]
    return [
        any(abs(after - before) in size[n : n + 2] for size in sizes if before != after)
        if texts[n] and texts[n + 1]
        else None
        for n, (before, after) in enumerate(pairwise(balances))
    ]


def find_balance(table: Table) -> None:
    """Take a column of unknown name for the balance if it contradicts the signs as written."""
    layout = table.layout
    if "balance" in layout.column.keys() | layout.given or "amount" not in layout.column:
        return
    nets = amounts.roughly(table.texts(layout.column["amount"])) or []
    for column in layout.unused() if len(nets) > 2 else ():
        texts = table.texts(column)
        if not all(texts) or not (balances := amounts.roughly(texts)):
            continue
        sizes = [abs(after - before) for before, after in pairwise(balances)]
        follows = any(sizes) and sizes in (list(map(abs, nets[1:])), list(map(abs, nets[:-1])))
        if follows and not Steps(balances, [""] * len(nets)).prove(nets):
            layout.column["balance"] = column
            return
