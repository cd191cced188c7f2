"""Ties a ledger's cash accounts to the bank's accounts, or makes up a ledger."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from mayday.core.errors import InputError, unknown
from mayday.core.seeds import stream
from mayday.core.text import fold_reference
from mayday.worlds.recon.importing.headers import folded
from mayday.worlds.recon.importing.reading import Reading, Statement, at
from mayday.worlds.recon.own.stored import Posting


def keep_cash(ledgers: Sequence[Reading], banks: Sequence[Reading], given: Sequence[str]) -> None:
    """Leave only the cash accounts' rows, each under the name of its bank account."""
    accounts = sorted(
        {(s.account, s.currency) for bank in banks for s in bank.statements if s.lines}
    )
    cash = _cash_accounts(ledgers, [account for account, _ in accounts], given)
    for ledger in ledgers:
        kept = []
        for statement in ledger.statements:
            if statement.account in cash:
                with at(ledger.path):
                    statement.account = _bank_account(statement, cash[statement.account], accounts)
                kept.append(statement)
            else:
                ledger.skipped += [(line.place, "not a cash account") for line in statement.lines]
        ledger.statements = kept


def _cash_accounts(
    ledgers: Sequence[Reading], banks: list[str], given: Sequence[str]
) -> dict[str, str]:
    """From a name in the ledger to what was said of its bank account, if anything."""
    names = sorted({s.account for ledger in ledgers for s in ledger.statements})
    if "" in names and len(names) > 1:
        raise InputError(
            "some rows of the ledger name an account and some do not; name one for each"
            + _advice_to_merge(ledgers)
        )
    cash = {}
    for option in given:
        name, _, bank = option.partition("=")
        if names == [""]:
            cash[""] = bank or _unnamed(name, ledgers, banks)
        elif len(set(map(fold_reference, found := accounts_named(name, names)))) == 1:
            cash |= dict.fromkeys(found, bank)
        elif found:
            listed = ", ".join(repr(one[:40]) for one in found[:12])
            raise InputError(f"--cash-account: {name[:40]!r} fits {listed}; give the whole name")
        else:
            raise InputError(f"--cash-account: {unknown('account', name, names)}")
    cash = cash or {name: name for name in names if name and accounts_named(name, banks)}
    if not cash and len(names) > 1:
        listed = ", ".join(repr(name[:40]) for name in names[:12])
        raise InputError(
            f"the ledger has several accounts ({listed}); pass --cash-account NAME for each that "
            f"is a bank account{_advice_to_merge(ledgers)}"
        )
    return cash or dict.fromkeys(names, "")


def _advice_to_merge(ledgers: Sequence[Reading]) -> str:
    """A cash book may name each row's category, but a journal's accounts must be kept apart."""
    net = sum(statement.net for ledger in ledgers for statement in ledger.statements)
    if not net or any(ledger.surely_accounts for ledger in ledgers):
        return ""
    return ", or --ledger-column account= if these are categories and every row moved cash"


def _unnamed(name: str, ledgers: Sequence[Reading], banks: list[str]) -> str:
    """The bank account that a name stands for, where the ledger's rows name no account."""
    if accounts_named(name, banks):
        return name
    titles = [title for ledger in ledgers for s in ledger.statements for title in s.titles]
    if not accounts_named(name, titles):
        raise InputError(
            f"--cash-account {name[:40]} selects nothing, because the ledger names no accounts; "
            "name their column with --ledger-column account=COLUMN or, if every row is of the "
            "cash account, leave the option out"
        )
    return ""


def accounts_named(given: str, names: Sequence[str]) -> list[str]:
    """By the whole name, or else by some words of it, such as its code."""
    wanted, words = fold_reference(given), _words(given)
    return (
        sorted({name for name in names if fold_reference(name) == wanted})
        or sorted({name for name in names if wanted in map(fold_reference, name.split())})
        or sorted({name for name in names if words.strip() and words in _words(name)})
    )


def _words(name: str) -> str:
    """A spreadsheet drops the zeros that a code begins with."""
    return f" {' '.join(word.lstrip('0') or '0' for word in folded(name).split())} "


def _bank_account(statement: Statement, given: str, accounts: list[tuple[str, str]]) -> str:
    every = [account for account, _ in accounts]
    if given and not accounts_named(given, every):
        raise InputError(f"--cash-account: {unknown('bank account', given, filter(None, every))}")
    alike = [account for account, currency in accounts if currency == statement.currency]
    found = accounts_named(given, every) if given else alike or sorted(set(every))
    if len(found) > 1:
        raise InputError(
            f"the statements are of several accounts ({', '.join(found[:12])}); say which this "
            f"ledger's is, as in --cash-account '{statement.account or 'cash'}={found[0]}'"
        )
    return found[0]


def generated_ledger(lines: Sequence[Posting], window: int) -> list[Posting]:
    """Most lines get their entry, a few days early. Some get two, and some get none."""
    return [
        replace(entry, id=f"generated:{number}")
        for number, entry in enumerate(_entries(lines, window), 1)
    ]


def _entries(lines: Sequence[Posting], window: int) -> Iterator[Posting]:
    rng = stream("generated ledger")
    for place, line in enumerate(line for line in lines if line.status == "booked"):
        chance, amount = rng.random() if place else 1.0, line.amount_minor
        day = date.fromisoformat(line.date) - timedelta(days=rng.randint(0, min(window, 3)))
        entry = replace(line, date=max(day.isoformat(), "1900-01-01"), status="posted", memo="")
        if chance < 0.06 or not amount:
            continue
        if chance < 0.12 and abs(amount) >= 1000:
            part = amount * rng.randint(20, 45) // 100
            yield replace(entry, amount_minor=part)
            yield replace(entry, amount_minor=amount - part)
        elif chance < 0.16 and amount >= 10_000:
            fee = rng.randint(100, 2500)
            yield replace(entry, amount_minor=amount + fee)
            yield replace(entry, amount_minor=-fee, memo="Bank fee")
        else:
            yield entry
