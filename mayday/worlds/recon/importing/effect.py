"""Refuses an option that took no effect, because the user believes that it did."""

from collections.abc import Iterator, Sequence

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.reading import Reading, Side
from mayday.worlds.recon.importing.settings import Settings, TableSettings


def check_effect(asked: Settings, banks: Sequence[Reading], ledgers: Sequence[Reading]) -> None:
    if asked.cash_accounts and not ledgers:
        raise InputError("--cash-account selects nothing without a --ledger")
    for problem in (*_idle(asked.bank, "bank", banks), *_idle(asked.ledger, "ledger", ledgers)):
        raise InputError(problem)


def _idle(asked: TableSettings, side: Side, readings: Sequence[Reading]) -> Iterator[str]:
    formats = {reading.format for reading in readings}
    if asked.columns and not formats & {"CSV", "Excel"}:
        yield f"--{side}-column chooses nothing, because no --{side} file is a table"
    if asked.sheet and "Excel" not in formats:
        yield f"--{side}-sheet chooses nothing, because no --{side} file is a workbook"
    for word in asked.words:
        if not any(word in reading.words for reading in readings):
            yield f"--{side}-word: no row has the status or type {word[:40]!r}"
    for row in asked.skip:
        found = [reading for reading in readings if row in reading.left_out]
        if not found:
            yield f"--{side}-skip {row} leaves out nothing, because no table has such a row"
        if len(found) > 1 and (lines := [one.path for one in found if one.left_out[row]]):
            yield (
                f"--{side}-skip {row} applies to every table, and would leave out a payment of "
                f"{lines[0]}; delete the row from its own file instead"
            )
