"""Tells the holder's account and name from the other party's, by what the columns hold."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.headers import PARTIES, is_bare_name, role_of
from mayday.worlds.recon.importing.records import Table
from mayday.worlds.recon.importing.steps import moved_by

_IBAN = re.compile(r"[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7} [A-Z0-9]{1,4})", re.I)
_ACCOUNT_NUMBER = re.compile(r"\d[\d ./-]{5,}\d")
_MANY_REASONS = 4


def holds_accounts(values: Sequence[str]) -> bool:
    """Whether most of these are IBANs."""
    return sum(bool(_IBAN.fullmatch(value)) for value in values) * 2 > len(values)


def without_iban(name: str) -> str:
    first, _, rest = name.partition(" ")
    return rest.lstrip("-/ ") if rest and _IBAN.fullmatch(first) else name


def find_own_account(table: Table) -> None:
    """A column that is only called "Account" or "IBAN" may hold the other party's."""
    layout = table.layout
    if "account" in layout.given:
        return
    layout.column.pop("account", None)
    rivals = [c for c in layout.named("own account", "account", "iban") if c in layout.unused()]
    rivals = [c for c in rivals if _kind(table, c) != "iban" or any(table.texts(c))]
    # Of two such columns, the holder's is the one that is always filled and changes least.
    rivals.sort(key=lambda c: (_kind(table, c) != "own account", _spread(table.texts(c))))
    if own := next(([column] for column in rivals if not _is_the_others(table, column)), None):
        layout.column["account"] = own[0]
        if _has_little_evidence(table, own[0]):
            table.notes.append(
                f"{layout.name(own[0])} is taken for your account, though few rows show it; if it "
                f"is the other party's, pass {table.option('account')}"
            )
    elif rivals:
        table.notes.append(
            f"{layout.name(rivals[0])} is taken for the other party's account; if it is yours, "
            f"pass {table.option('account', rivals[0])}"
        )


def _has_little_evidence(table: Table, column: int) -> bool:
    """Whether no account is seen to deal with several parties, or for many reasons."""
    if _kind(table, column) == "own account" or not any(table.texts(column)):
        return False
    enough = 2 if _parties(table) else _MANY_REASONS
    return max(_dealings(table, column).values()) < enough


def _dealings(table: Table, column: int) -> Counter[str]:
    """With how many names each account is seen."""
    return Counter(one for one, _ in set(zip(table.texts(column), _names(table), strict=True)))


def _parties(table: Table) -> list[int]:
    return [column for role, column in table.layout.column.items() if role in PARTIES]


def _names(table: Table) -> list[tuple[str, ...]]:
    """What each line says of its parties or, with no column for them, of its purpose."""
    texts = [table.texts(column) for column in _parties(table) or table.layout.describing()]
    return list(zip(*texts, strict=True)) or [()] * len(table.sample)


def _kind(table: Table, column: int) -> str:
    return role_of(table.layout.title(column))[0]


def _spread(texts: Sequence[str]) -> tuple[bool, bool]:
    return "" in texts, len(set(texts)) > 1


def _is_the_others(table: Table, column: int) -> bool:
    layout, accounts = table.layout, table.texts(column)
    if _kind(table, column) == "own account" or not any(accounts):
        return False
    after_party = column > 0 and _kind(table, column - 1) in PARTIES
    with_bank = _kind(table, column + 1) == "bank code"
    if len(set(accounts)) == 1:
        placed = after_party or _kind(table, column) == "iban"
        return (after_party and with_bank) or (placed and _names_one_other_party(table))
    money = [layout.column[role] for role in layout.money()]
    changes = [
        follows
        for n, follows in enumerate(moved_by(table, money))
        if follows is not None and accounts[n] != accounts[n + 1]
    ]
    if changes:
        # One balance that runs on from one account to the next is that of neither.
        return sum(changes) * 2 > len(changes)
    if "" in accounts or (with_bank and _kind(table, column) != "iban"):
        return True
    return _goes_with_the_party(table, column)


def _names_one_other_party(table: Table) -> bool:
    """Whether every line has the same name, and nothing suggests that it is the holder's."""
    layout = table.layout
    named = [column for column in layout.named(*PARTIES) if any(table.texts(column))]
    if len(named) != 1 or _varies(table.texts(named[0])) or _goes_both_ways(table):
        return False
    described = any(_varies(table.texts(column)) for column in layout.describing())
    return not (described and _may_name_the_holder(table, named[0]))


def _may_name_the_holder(table: Table, column: int) -> bool:
    return is_bare_name(table.layout.title(column)) or "holder" in table.layout.cues(column)


def _goes_with_the_party(table: Table, column: int) -> bool:
    """The holder's accounts each deal with many parties, and another's with that one alone."""
    layout = table.layout
    parties, iban = _parties(table), _kind(table, column) == "iban"
    if not (parties or layout.memos or iban):
        return False
    names = _names(table)
    dealings = _dealings(table, column)
    distinct, pairs = len(dealings), dealings.total()
    beside = any(abs(column - party) == 1 for party in parties)
    follows = beside and column > min(parties + layout.memos)
    alone = pairs < distinct * 1.25
    if alone and (follows or (iban and distinct > 2)):
        return True
    # One party may be spelled in several ways, but the holder has few accounts.
    many = (distinct > 2 or bool(parties)) and distinct * 2 > pairs == len(set(names))
    # One party's payments have various descriptions, and one processor collects for many shops.
    unclear = iban and (not parties or list(dealings.values()).count(1) * 2 > distinct)
    if not (alone or many or unclear):
        return False
    raise InputError(
        f"{layout.name(column)} holds several accounts; if they are the other parties', pass "
        f"{table.option('account')}, and if these are your accounts, pass "
        f"{table.option('account', column)}"
    )


def find_other_party(table: Table) -> None:
    """Pass over a column of account numbers, and one that holds the holder's own name."""
    layout = table.layout
    for role in ({"payer", "payee"} & layout.column.keys()) - layout.given.keys():
        texts = table.texts(layout.column[role])
        if _holds_numbers(texts) or (all(texts) and not _varies(texts) and _goes_both_ways(table)):
            del layout.column[role]
    if layout.guessed or "counterparty" in layout.given or "counterparty" not in layout.column:
        return
    del layout.column["counterparty"]
    rivals = [c for c in layout.named("counterparty") if c in layout.unused()]
    named = [c for c in rivals if not _holds_numbers(table.texts(c))]
    sides = [c for role, c in layout.column.items() if role in PARTIES]
    varied = [column for column in named if _varies(table.texts(column))]
    if not varied and any(_varies(table.texts(column)) for column in sides):
        return
    filled = [c for c in named if any(table.texts(c)) and not _is_the_holder(table, c, named)]
    if best := varied or filled:
        layout.column["counterparty"] = best[0]
    elif any(table.texts(rivals[0])):
        table.notes.append(
            f"{layout.name(rivals[0])} does not seem to name the other party; if it does, pass "
            f"{table.option('counterparty', rivals[0])}"
        )
    else:
        layout.column["counterparty"] = rivals[0]


def note_one_name(table: Table) -> None:
    """One name on lines of various descriptions may be a sole supplier's, or the holder's."""
    layout = table.layout
    described = any(_varies(table.texts(column)) for column in layout.describing())
    for role in (role for role in PARTIES if role in layout.column and role not in layout.given):
        names = set(table.texts(layout.column[role]))
        if described and len(names) == 1 and (name := names.pop()):
            table.notes.append(
                f"every line names {name[:40]!r}; if that is you, pass {table.option(role)}"
            )


def find_description(table: Table) -> None:
    """With no known column for it, the most varied text under an unknown name describes a line."""
    layout = table.layout
    if layout.memos or layout.column.keys() & PARTIES or layout.given.keys() & {"memo", *PARTIES}:
        return
    texts = {column: set(table.texts(column)) - {""} for column in layout.describing()}
    worded = [c for c in texts if sum(map(_is_wording, texts[c])) * 2 > len(texts[c])]
    worded = [column for column in worded if len(texts[column]) > 1]
    layout.memos += sorted(worded, key=lambda column: -len(texts[column]))[:1]


def _is_wording(text: str) -> bool:
    return sum(map(str.isalpha, text)) * 2 > len(text) and not re.fullmatch(r"\S*\d\S*", text)


def _holds_numbers(texts: Iterable[str]) -> bool:
    values = [text for text in texts if text]
    numbers = sum(bool(_IBAN.fullmatch(v) or _ACCOUNT_NUMBER.fullmatch(v)) for v in values)
    return numbers * 2 > len(values)


def _varies(texts: Sequence[str]) -> bool:
    return len(set(texts)) > 1


def _is_the_holder(table: Table, column: int, rivals: Sequence[int]) -> bool:
    """One bare name on every line: beside a better name or the account, or going both ways."""
    layout = table.layout
    bare = is_bare_name(layout.title(column))
    if len(table.lines) < 2 or not _may_name_the_holder(table, column):
        return False
    if (bare and rivals[0] != column) or abs(layout.column.get("account", -9) - column) == 1:
        return True
    return _goes_both_ways(table)


def _goes_both_ways(table: Table) -> bool:
    """Whether money comes and goes for various reasons, as it seldom does with one party alone."""
    layout = table.layout
    money = [table.texts(layout.column[role]) for role in layout.money()]
    ways = {(n, "-" in text) for n, texts in enumerate(money) for text in texts if text}
    described = any(_varies(table.texts(column)) for column in layout.describing())
    return described and len(ways) > 1 and len(table.lines) > 2
