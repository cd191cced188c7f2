"""Keeps track of the heading that a table's rows stand under."""

import re
from collections.abc import Sequence

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.amounts import currency_named
from mayday.worlds.recon.importing.dates import months_named
from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.headers import MONEY, folded, hints, meaning, role_of
from mayday.worlds.recon.importing.records import Record, Table
from mayday.worlds.recon.importing.statuses import status_in, unbooked_in


class Sections:
    def __init__(self, table: Table) -> None:
        self._table, self._seen_booked = table, False
        self.name, self.has_lines = "", False
        self.status = ""
        """`pending` or `void`, if a statement's heading says so of the rows below it."""

    def begin(self, heading: str) -> None:
        if heading:
            self.name, self.has_lines = heading, False
        pending = self._table.side == "bank" and unbooked_in(heading) == "pending"
        self.status = "pending" if pending else ""

    def goes_on(self, heading: str) -> bool:
        """Whether this only breaks the section: a month, a page, a title again, or "continued"."""
        words = folded(re.sub(r"\d", " ", heading)).split()
        said = {"month" if months_named(w) else meaning("in a heading", w) for w in words}
        numbered = re.search(r"\d", heading) and not re.match(r"\d{3}", heading)
        if numbered and said & {"month", "page"} and "" not in said:
            return True
        again = "continued" in hints("in a heading", heading) and self.name in heading
        return again or heading in self._table.titles[:-1]

    def begin_status(self, heading: str, may_be_text: bool) -> bool:
        """Whether this begins a statement's pending or declined rows, or ends them.

        Of a row that may be the rest of the description above it, only the surest words count.
        """
        status = "pending" if meaning("unbooked", heading) == "pending" else ""
        if not may_be_text and heading.split()[1:] and "memo" not in folded(heading):
            status = unbooked_in(heading, "status")
        if status:
            self.status = status
            return True
        titled = any(meaning("unbooked", title) == "pending" for title in self._table.titles)
        if status_in(heading) != "booked" or not (titled or self.status):
            return False
        for record in self._table.records if titled and not self._seen_booked else ():
            record.status = record.status or "pending"
        self.status, self._seen_booked = "", True
        return True


def check_same_table(table: Table, record: Record) -> None:
    """Refuse a row that changes what the columns or the currency of the rows below it are."""
    layout, texts = table.layout, [text_of(cell) for cell in record.cells]
    roles = [role_of(text)[0] for text in texts]
    changed = ""
    if {"date", "booking date"} & set(roles) and set(MONEY) & set(roles):
        money = (layout.column[role] for role in layout.money())
        if layout.header and any(roles[c] != role_of(layout.title(c))[0] for c in money):
            changed = "other columns"
    elif table.records and "currency" not in layout.column and (stated := currency_stated(texts)):
        above = {currency_stated(title.replace(":", " ").split()) for title in table.titles}
        changed = "another currency" * bool(above - {stated, ""})
    if changed:
        raise InputError(
            f"row {record.number}: a table with {changed} begins here; save each table as a file "
            f"of its own, and pass --{table.side} for each"
        )


def currency_stated(texts: Sequence[str]) -> str:
    """From a row such as "Currency: EUR"."""
    words = [word for word in re.split(r"\s*[:\t]\s*", "\t".join(texts)) if word]
    named = len(words) == 2 and role_of(words[0])[0] == "currency"
    return currency_named(words[1].upper()) if named else ""
