"""Tells a dated row that states a balance from a payment, by its label."""

from mayday.worlds.recon.importing.amounts import roughly
from mayday.worlds.recon.importing.grid import Cell, is_blank, text_of
from mayday.worlds.recon.importing.headers import hints, meaning
from mayday.worlds.recon.importing.labels import ENDS, balance_in, label_in
from mayday.worlds.recon.importing.layout import Layout


class DatedBalances:
    def __init__(self, layout: Layout) -> None:
        self._describing, self._types = layout.describing(), layout.named("type")
        self._reference = [c for role, c in layout.column.items() if role == "reference"]
        self._amounts = [layout.column[role] for role in layout.money()]
        self._balance = layout.column.get("balance")

    def names_a_shop(self, cells: list[Cell]) -> bool:
        return any("shop" in hints("in a balance label", str(cells[c])) for c in self._describing)

    def kind(self, cells: list[Cell], priced: bool) -> str:
        """`opening`, `closing` or `balance`, or nothing for a payment."""
        labels = [text for c in self._describing if isinstance(text := cells[c], str) and text]
        typed = (text_of(cells[column]) for column in self._types)
        labels = labels or [text for text in typed if meaning("summary", text) in ENDS]
        # With an amount, only the bare words will do: a payment's text may begin with them.
        for kind in (meaning("summary", text) if priced else label_in(text) for text in labels):
            if kind and kind != "total":
                return kind
        if not priced and [meaning("in a balance label", text) for text in labels] == ["opening"]:
            return "opening"
        alone = len(labels) == 1 and all(is_blank(cells[column]) for column in self._reference)
        kind = balance_in(labels[0]) if alone else ""
        return "" if kind and priced and self._has_other_balance(cells) else kind

    def _has_other_balance(self, cells: list[Cell]) -> bool:
        """A row whose amount differs from its balance is a payment, whatever it is called."""
        if self._balance is None or is_blank(cells[self._balance]):
            return False
        sizes = roughly(cells[column] for column in (self._balance, *self._amounts)) or [0]
        return any(size and abs(size) != abs(sizes[0]) for size in sizes[1:])
