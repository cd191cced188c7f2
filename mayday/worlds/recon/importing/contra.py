"""Reads a journal that gives each entry one row, with both of its accounts."""

from collections import Counter
from collections.abc import Sequence

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.amounts import roughly
from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.ledgers import accounts_named
from mayday.worlds.recon.importing.records import Table


def find_contra_account(table: Table) -> int | None:
    """The column of the account that takes the other side of each row's amount."""
    layout = table.layout
    if layout.given.get("account") == "":
        return None
    if _sides_are_codes(table):
        layout.column["account"], contra = layout.column.pop("debit"), layout.column.pop("credit")
        layout.column["amount"] = layout.named("amount")[0]
        return contra
    debited, credited = layout.named("debit account"), layout.named("credit account")
    if debited and credited and layout.column.setdefault("account", debited[0]) == debited[0]:
        return credited[0]
    contras = [column for column in layout.named("contra account") if column in layout.unused()]
    # A running balance is of one account, so such a table lists all of that account's rows.
    listed = "account" not in layout.column or "balance" in layout.column
    return None if listed else next(iter(contras), None)


def _sides_are_codes(table: Table) -> bool:
    """Beside a column of amounts, "Debit" and "Credit" may hold the numbers of accounts."""
    layout = table.layout
    if not layout.named("amount") or {"debit", "credit"} - (layout.column.keys() - layout.given):
        return False
    rows = zip(*(table.texts(layout.column[side]) for side in ("debit", "credit")), strict=True)
    coded = [all(text.isdecimal() and text.strip("0") for text in row) for row in rows]
    return sum(coded) * 2 > len(coded)


def turn_to_cash(table: Table, contra: int, wanted: Sequence[str]) -> None:
    """Give a row to the cash account, with its sign turned, where that is its contra account."""
    account = table.layout.column["account"]
    rows = [(r, text_of(r.cells[account]), text_of(r.cells[contra])) for r in table.lines]
    names = list({name for _, *both in rows for name in both} - {""})
    cash = {found for name in wanted for found in accounts_named(name, names)}
    against = [(record, own, other) for record, own, other in rows if other in cash]
    repeated, name = _repeated(table, contra, cash), table.layout.name(contra)
    if repeated * 2 > len(against) or not against:
        return
    if repeated * 5 > len(against):
        raise InputError(
            f"some rows with the cash account in {name} repeat that account's own rows, and some "
            "do not; export the cash account alone"
        )
    for record, own, other in against:
        if own in cash:
            raise InputError(
                f"row {record.number}: it moves money between two cash accounts in one row; "
                "import one --cash-account at a time"
            )
        record.cells[account], record.cells[contra], record.turned = other, own, True
    table.layout.extras[contra] = "contra account"
    table.notes.append(f"rows with the cash account in {name} are read with the sign turned")


def _repeated(table: Table, contra: int, cash: set[str]) -> int:
    """How many rows against the cash account repeat its own rows, alone or as a split entry."""
    layout = table.layout
    money = [layout.column[role] for role in layout.money()]
    own, against = set(), []
    unmet: Counter[tuple[str, ...]] = Counter()
    for record in table.lines:
        one, other = table.text(record, "account"), text_of(record.cells[contra])
        if one not in cash and other not in cash:
            continue
        day = table.text(record, "date")
        size = sum(map(abs, roughly(record.cells[column] for column in money) or []))
        entry = (day, *(text_of(record.cells[column]) for column in layout.memos))
        if one in cash:
            own.add((day, one, other, size))
            unmet[entry] += size
        if other in cash:
            against.append(((day, other, one, size), entry))
            unmet[entry] -= size
    return sum(mirror in own or not unmet[entry] for mirror, entry in against)
