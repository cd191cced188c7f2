"""Ties a ledger's cash accounts to the bank's accounts, or makes up a ledger."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from mayday.core.errors import InputError, unknown
from mayday.core.seeds import stream
from mayday.core.text import fold_reference
from mayday.worlds.recon.importing.reading import Reading, Statement, at
from mayday.worlds.recon.own.stored import Posting


def keep_cash(ledgers: Sequence[Reading], banks: Sequence[Reading], given: Sequence[str]) -> None:
    """Leave only the cash accounts' rows, each under the name of its bank account."""
    accounts = sorted(
        {(s.account, s.currency) for bank in banks for s in bank.statements if s.lines}
    )
    names = sorted({s.account for ledger in ledgers for s in ledger.statements})
    cash = _cash_accounts(names, [account for account, _ in accounts], given)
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


def _cash_accounts(names: list[str], banks: list[str], given: Sequence[str]) -> dict[str, str]:
    """From a name in the ledger to what was said of its bank account, if anything."""
    if "" in names and len(names) > 1:
        raise InputError(
            "some rows of the ledger name an account and some do not; fill the column, or pass "
            "--ledger-column account= if all are of the cash account"
        )
    cash = {}
    for option in given:
        name, _, bank = option.partition("=")
        if names == [""]:
            cash[""] = bank or (name if _named(name, banks) else "")
        elif len(found := _named(name, names)) == 1:
            cash[found[0]] = bank
        else:
            raise InputError(f"--cash-account: {unknown('account', name, found or names)}")
    cash = cash or {name: name for name in names if name and _named(name, banks)}
    if not cash and len(names) > 1:
        listed = ", ".join(repr(name[:40]) for name in names[:12])
        raise InputError(
            f"the ledger has several accounts ({listed}); pass --cash-account NAME, or "
            "--ledger-column account= if every row is of the cash account"
        )
    return cash or dict.fromkeys(names, "")


def _named(given: str, names: Sequence[str]) -> list[str]:
    """By the whole name, or else by one word of it, such as its number."""
    wanted = fold_reference(given)
    whole = sorted({name for name in names if fold_reference(name) == wanted})
    return whole or sorted({n for n in names if wanted in map(fold_reference, n.split())})


def _bank_account(statement: Statement, given: str, accounts: list[tuple[str, str]]) -> str:
    every = [account for account, _ in accounts]
    if given and not _named(given, every):
        raise InputError(f"--cash-account: {unknown('bank account', given, filter(None, every))}")
    alike = [account for account, currency in accounts if currency == statement.currency]
    found = _named(given, every) if given else alike or sorted(set(every))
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
