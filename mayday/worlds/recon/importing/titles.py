"""Reads the rows above a table's header: titles, stated balances, and payments out of place."""

from mayday.worlds.recon.importing.amounts import is_amount
from mayday.worlds.recon.importing.dates import is_written_date, readings
from mayday.worlds.recon.importing.grid import Cell, Grid, is_blank, text_of
from mayday.worlds.recon.importing.labels import ENDS, has_cents, label_in, only_figure
from mayday.worlds.recon.importing.records import Record, Table
from mayday.worlds.recon.importing.sections import Sections


def read_title(table: Table, sections: Sections, number: int, cells: list[Cell]) -> str:
    """Why the row is no line. The last title is the first section's heading."""
    filled = [cell for cell in cells if cell != ""]
    if number == table.layout.start and table.layout.header:
        return ""
    kind = label_in(filled[0]) if filled and isinstance(filled[0], str) else ""
    if kind in ENDS and (stated := only_figure(filled[1:])) != "":
        blank: list[Cell] = [""] * table.layout.width
        table.records.append(Record(number, blank, kind, sections.name, stated=stated))
        return f"{kind} balance"
    if filled:
        table.titles.append(" ".join(map(text_of, filled)))
        sections.begin(table.titles[-1])
    return "above the table" if filled else "blank"


def early_payments(grid: Grid, table: Table, skip: tuple[int, ...]) -> set[int]:
    """The rows above the header that are shaped like those below, with no header of their own."""
    layout = table.layout
    date, money = layout.column["date"], [layout.column[role] for role in layout.money()]
    below = [row for row in grid.head[layout.start :] if date < len(row) and readings(row[date])]
    always = set.intersection(*map(_filled, below)) if below else set()
    needed = always & {*layout.column.values(), *layout.memos} - set(money)
    early, odd, headed = [], [], False
    for number, cells in enumerate(grid.head[: max(layout.start - 1, 0)], 1):
        filled = _filled(cells)
        if not any(is_written_date(cell) or is_amount(cell) for cell in cells):
            headed = headed or (date in filled and bool(filled & set(money)))
        dated = date in filled and is_written_date(cells[date])
        if number in skip or not dated or label_in(text_of(cells[min(filled)])):
            continue
        priced = any(is_amount(cells[column]) for column in filled & set(money))
        if priced and needed <= filled and max(filled) < layout.width and not headed:
            early.append(number)
        elif priced or any(has_cents(cell) and not is_written_date(cell) for cell in cells):
            odd.append(number)
    if early:
        table.notes.append(
            f"the table begins in row {early[0]}, above its header; if those rows are no "
            f"payments, pass {table.skipping(early)}"
        )
    if odd:
        table.notes.append(
            f"row {odd[0]} has a date and an amount, but is above the header and is not read; if "
            "it is a payment, move it below the header"
        )
    return set(early)


def _filled(cells: list[Cell]) -> set[int]:
    return {column for column, cell in enumerate(cells) if not is_blank(cell)}
