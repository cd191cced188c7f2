"""The options of an import, which can be saved and used again."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, convert, to_builtins

from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError, unknown
from mayday.core.money import MAX_MINOR, decimals
from mayday.core.schema import Validator, schema_of, typed
from mayday.worlds.recon.importing.headers import ROLES
from mayday.worlds.recon.importing.reading import Side
from mayday.worlds.recon.opening import YEARS

SETTINGS_FORMAT = 1
_Minor = Annotated[int, Meta(ge=0, le=MAX_MINOR)]


class _Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class TableSettings(_Options, frozen=True):
    columns: dict[str, str] = {}
    """From a role to a column's name, or its number counted from 1."""
    dates: Literal["", "dmy", "mdy", "ymd"] = ""
    decimal: Literal["", "point", "comma"] = ""
    sheet: str = ""
    encoding: str = ""
    skip: tuple[int, ...] = ()
    words: dict[str, Literal["booked", "pending", "void", "in", "out"]] = {}
    """What the file means by a status or a direction."""


class PolicySettings(_Options, frozen=True):
    tolerance_minor: _Minor = 0
    date_window_days: Annotated[int, Meta(ge=0, le=366)] = 5
    auto_limit_minor: _Minor = 1_000_000
    closed_through: str = ""


class Settings(_Options, frozen=True):
    format: int = SETTINGS_FORMAT
    currency: str = ""
    bank: TableSettings = TableSettings()
    ledger: TableSettings = TableSettings()
    cash_accounts: tuple[str, ...] = ()
    policy: PolicySettings = PolicySettings()
    stand_ins: bool = False

    def of(self, side: Side) -> TableSettings:
        return self.bank if side == "bank" else self.ledger


_SCHEMA = schema_of(Settings)


def settings_from(saved: Path | None, given: Row) -> Settings:
    """What was given on the command line goes over what was saved."""
    data: Row = {}
    if saved:
        source = document.read(saved)
        with source.located():
            data = _checked(source.data)
    return convert(_merged(data, _checked(given)), Settings)


def save_settings(path: Path, settings: Settings) -> None:
    data = {"format": SETTINGS_FORMAT, **to_builtins(settings)}
    for side in ("bank", "ledger"):
        data.get(side, {}).pop("skip", None)  # row numbers hold for one file only
    data = {key: list(v) if isinstance(v, tuple) else v for key, v in data.items() if v}
    document.save(path, document.dump(data, "Options for `mayday import --options`."))


def _merged(under: Row, over: Row) -> Row:
    inner = {k: _merged(under[k], v) for k, v in over.items() if isinstance(under.get(k), dict)}
    return under | over | inner


def _checked(given: Row) -> Row:
    data: Row = typed(given, _SCHEMA)
    number = data.get("format") if isinstance(data, dict) else None
    if isinstance(number, int) and number > SETTINGS_FORMAT:
        raise InputError("these options are from a newer MAYDAY; upgrade to use them")
    Validator(_SCHEMA).check(data)
    if data.get("currency"):
        data["currency"] = data["currency"].upper()
        decimals(data["currency"])
    for side in ("bank", "ledger"):
        for role in data.get(side, {}).get("columns", {}):
            if role not in ROLES:
                raise InputError(unknown("role", role, ROLES), (side, "columns", role))
    if closed := data.get("policy", {}).get("closed_through"):
        try:
            day = date.fromisoformat(closed)
        except ValueError:
            day = date.min
        if day.year not in YEARS:
            raise InputError("give a date such as 2026-02-28", ("policy", "closed_through"))
        data["policy"]["closed_through"] = day.isoformat()
    return data
