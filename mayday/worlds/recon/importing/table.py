"""Reads a statement or a ledger from a table."""

from collections.abc import Sequence

from mayday.core.errors import InputError, unknown
from mayday.worlds.recon.importing import carried, cash, contra, fees, parties
from mayday.worlds.recon.importing.accounts import Accounts
from mayday.worlds.recon.importing.body import sort_rows
from mayday.worlds.recon.importing.figures import Figures
from mayday.worlds.recon.importing.grid import Grid, text_of
from mayday.worlds.recon.importing.guessing import guessed_layout
from mayday.worlds.recon.importing.layout import Layout, check_money, headed_layout
from mayday.worlds.recon.importing.lines import date_order, join_entries, lines_of
from mayday.worlds.recon.importing.reading import Reading, Side
from mayday.worlds.recon.importing.records import Table
from mayday.worlds.recon.importing.sections import currency_stated
from mayday.worlds.recon.importing.settings import Settings, TableSettings
from mayday.worlds.recon.importing.steps import find_balance
from mayday.worlds.recon.importing.wording import Wording


def read_table(grids: Sequence[Grid], side: Side, settings: Settings) -> Reading:
    own = settings.of(side)
    grid, layout = _chosen(grids, side, own)
    check_money(layout, side)
    table = Table(layout=layout, side=side, wording=Wording(side, own.words))
    sort_rows(grid, table, own.skip)
    if not table.lines:
        raise InputError("the table has no lines")
    contra_column = None
    if side == "bank":
        parties.find_own_account(table)
        parties.find_other_party(table)
        parties.note_one_name(table)
    else:
        wanted = [one.partition("=")[0] for one in settings.cash_accounts]
        cash.find_cash_account(table, wanted)
        if (contra_column := contra.find_contra_account(table)) is not None:
            contra.turn_to_cash(table, contra_column, wanted)
    fees.prefer_net(table)
    if side == "bank":
        find_balance(table)
        fees.check_settled(table)
    figures = Figures(table, own.decimal, _currency_above(grid, layout) or settings.currency)
    order = date_order(table, own.dates)
    accounts = Accounts(table, figures)
    nets = accounts.nets()
    if side == "ledger":
        join_entries(table, nets)
        accounts.check_not_a_journal(nets)
    parties.find_description(table)
    reading = Reading(format="Excel" if grid.sheet else "CSV", unit="row", skipped=table.skipped)
    reading.statements = accounts.statements(lines_of(table, nets, order, grid.epoch))
    if side == "bank" or len(reading.statements) == 1:
        for statement in reading.statements:
            carried.check_carried(table, statement)
    reading.surely_accounts = accounts.summed_apart or contra_column is not None
    reading.words, reading.left_out = table.wording.met, table.left_out
    if others := [repr(other.sheet) for other in grids if other is not grid and other.raw]:
        reading.notes.append(f"read the sheet {grid.sheet!r}, and not {', '.join(others[:10])}")
    reading.notes += [f"{'guessed from the content: ' * layout.guessed}{layout}", *table.notes]
    return reading


def _chosen(grids: Sequence[Grid], side: Side, settings: TableSettings) -> tuple[Grid, Layout]:
    names = [grid.sheet for grid in grids]
    if settings.sheet and any(names):
        if settings.sheet not in names:
            raise InputError(f"--{side}-sheet: {unknown('sheet', settings.sheet, names)}")
        grids = [grids[names.index(settings.sheet)]]
    found = [(g, layout) for g in grids if (layout := headed_layout(g, settings.columns))]
    refusals = []
    for grid in () if found else sorted(grids, key=lambda grid: -len(grid.raw)):
        try:
            found.append((grid, guessed_layout(grid, settings.columns, side)))
        except InputError as error:
            refusals.append(error)
    if len(found) > 1:
        sheets = ", ".join(repr(grid.sheet) for grid, _ in found[:10])
        raise InputError(f"several sheets hold a table ({sheets}); pass --{side}-sheet NAME")
    if not found:
        raise refusals[0] if refusals else InputError("the workbook has no sheets")
    return found[0]


def _currency_above(grid: Grid, layout: Layout) -> str:
    titles = ([text_of(cell) for cell in cells] for cells in grid.head[: layout.start])
    return next(filter(None, map(currency_stated, titles)), "")
