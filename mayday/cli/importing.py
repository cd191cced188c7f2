"""`mayday import`."""

import gc
import shlex
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import click

from mayday.cli import options
from mayday.cli.output import emit
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError

_SIDES = ("bank", "ledger")
_READERS = ("charset_normalizer", "defusedxml", "mt940", "python_calamine")
_PER_TABLE: dict[str, Row] = {
    "column": {
        "multiple": True,
        "metavar": "ROLE=COLUMN",
        "help": "By name or number; may be repeated.",
    },
    "dates": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "The order in its dates."},
    "decimal": {"type": click.Choice(["point", "comma"]), "help": "Its decimal mark."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "encoding": {"metavar": "NAME", "help": "Such as cp1251."},
    "skip": {
        "multiple": True,
        "type": int,
        "metavar": "ROW",
        "help": "Leave a row out; may be repeated.",
    },
    "word": {
        "multiple": True,
        "metavar": "WORD=MEANING",
        "help": "A status or type that means booked, pending, void, in or out; may be repeated.",
    },
}

F = TypeVar("F", bound=Callable[..., Any])


def _table_options(command: F) -> F:
    for side in reversed(_SIDES):
        for name, settings in reversed(_PER_TABLE.items()):
            command = click.option(f"--{side}-{name}", **settings)(command)
    return command


def _file(*names: str, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, type=options.PATH, metavar="FILE", **settings)


@click.command("import")
@_file(
    "--bank",
    multiple=True,
    required=True,
    help="CAMT, MT940, OFX, BAI2, CSV, Excel or a zip of these; may be repeated.",
)
@_file("--ledger", multiple=True, help="CSV or Excel; may be repeated.  [default: generate one]")
@_file("--matches", help="Past matches: a table with the columns bank and ledger.")
@_file("--out", help="Where to write the books.  [default: books.jsonl in the home]")
@click.option("--currency", metavar="CODE", help="For a file that names none.")
@click.option(
    "--cash-account",
    multiple=True,
    metavar="NAME[=BANK]",
    help="The ledger's cash account, and which bank account it is; may be repeated.",
)
@click.option(
    "--policy",
    multiple=True,
    metavar="RULE=VALUE",
    help="tolerance_minor, date_window_days, auto_limit_minor or closed_through; may be repeated.",
)
@click.option(
    "--stand-ins/--no-stand-ins",
    default=None,
    help="Replace names, references and accounts, and leave memos out.",
)
@_table_options
@_file("--options", "saved", help="Use saved options. Those given here go over them.")
@_file("--save-options", help="Save the options for the next import.")
@options.home
@options.as_json
def import_(
    bank: tuple[Path, ...],
    ledger: tuple[Path, ...],
    matches: Path | None,
    out: Path | None,
    saved: Path | None,
    save_options: Path | None,
    home: Path,
    as_json: bool,
    **given: Any,
) -> None:
    """Turn bank statements and a ledger export into books, for --books.

    Formats are known by their content. Balances and totals in the files must agree with the lines.
    """
    if not all(map(find_spec, _READERS)):
        raise InputError("mayday import needs an extra: pip install 'mayday-recon[import]'")
    from mayday.worlds.recon.importing.making import make_books
    from mayday.worlds.recon.importing.settings import save_settings, settings_from
    from mayday.worlds.recon.importing.summary import summary, summary_json

    out = out or home / "books.jsonl"
    _protect([*bank, *ledger, *filter(None, [matches])], out, saved, save_options)
    settings, asked = (settings_from(under, _as_settings(given)) for under in (saved, None))

    def write() -> None:
        made = make_books(bank, ledger, matches, settings, asked)
        if save_options:
            save_settings(save_options, settings)
        document.save(out, made.text)
        command = f"mayday improve --books {shlex.quote(str(out))}"
        emit(as_json, summary_json(made, str(out)), lambda: summary(made, str(out), command))

    gc.disable()  # millions of small records and no cycles: collecting would only cost time
    try:
        write()
    finally:
        gc.enable()


def _protect(read: list[Path], out: Path, saved: Path | None, save_options: Path | None) -> None:
    for written, others in ((out, [*read, saved, save_options]), (save_options, read)):
        if written and (not written.name or written.is_dir()):
            raise InputError(f"{written}: this is a folder; name a file to write")
        if written and any(other and other.resolve() == written.resolve() for other in others):
            raise InputError(
                f"{written}: writing here would replace another of this import's files"
            )


def _as_settings(given: Row) -> Row:
    data: Row = {
        "currency": given["currency"],
        "cash_accounts": list(given["cash_account"]),
        "policy": {k: document.Plain(v) for k, v in _pairs("--policy", given["policy"]).items()},
        "stand_ins": given["stand_ins"],
    }
    for side in _SIDES:
        table = {name: given[f"{side}_{name}"] for name in _PER_TABLE}
        for name in ("column", "word"):
            table[f"{name}s"] = _pairs(f"--{side}-{name}", table.pop(name))
        table["skip"] = list(table["skip"])
        data[side] = {name: value for name, value in table.items() if value}
    return {name: value for name, value in data.items() if value or value is False}


def _pairs(option: str, given: tuple[str, ...]) -> dict[str, str]:
    if bare := [text for text in given if "=" not in text]:
        raise InputError(f"{option} {bare[0][:40]}: write a name, an equals sign and a value")
    return {name.strip(): value.strip() for name, _, value in (t.partition("=") for t in given)}
