"""From a user's files to books, and an account of what was done."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from msgspec import structs

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.effect import check_effect
from mayday.worlds.recon.importing.files import read_files
from mayday.worlds.recon.importing.ledgers import generated_ledger, keep_cash
from mayday.worlds.recon.importing.overlaps import drop_overlaps
from mayday.worlds.recon.importing.past import Disagreement, Names, disagreements, read_matches
from mayday.worlds.recon.importing.proof import prove
from mayday.worlds.recon.importing.reading import MAX_LINES, MAX_TEXT, Reading, Side
from mayday.worlds.recon.importing.settings import Settings
from mayday.worlds.recon.importing.stand_ins import with_stand_ins
from mayday.worlds.recon.own.dividing import decisions, divide
from mayday.worlds.recon.own.index import IndexedLedger
from mayday.worlds.recon.own.stored import Posting, text_of

_SETTLED = {"bank": "booked", "ledger": "posted"}
_UNNAMED_ACCOUNT = "bank"


@dataclass(frozen=True, kw_only=True)
class Imported:
    text: str
    """The books file."""
    banks: list[Reading]
    ledgers: list[Reading]
    """Empty where the ledger was generated."""
    lines: list[Posting]
    entries: list[Posting]
    policy: dict[str, int | str]
    answers: Counter[str]
    past_matches: int | None
    disagreements: list[Disagreement]
    crowded: list[str]
    parts: dict[str, int]
    stand_ins: bool


def make_books(
    bank: Sequence[Path],
    ledger: Sequence[Path],
    matches: Path | None,
    settings: Settings,
    asked: Settings | None = None,
) -> Imported:
    """`asked` has the options that were given for these files, and not saved for any files."""
    if matches and not ledger:
        raise InputError("--matches needs the --ledger whose entries it names")
    banks, ledgers = _proved(bank, ledger, settings)
    check_effect(asked or Settings(), banks, ledgers)
    keys: dict[str, str] = {}
    lines, entries = _postings(banks, "bank", keys), _postings(ledgers, "ledger", keys)
    past = read_matches(matches, Names(lines, keys), Names(entries, keys)) if matches else {}
    if not ledgers:
        entries = generated_ledger(lines, settings.policy.date_window_days)
    if settings.stand_ins:
        lines, entries = with_stand_ins(lines, entries)
    policy = structs.asdict(settings.policy)
    first = date.fromisoformat(min(row.date for row in (*lines, *entries)))
    if first.year < 1950:
        raise InputError(f"a row is dated {first}, which is before the limit of 1950; mend it")
    policy["closed_through"] = policy["closed_through"] or str(first - timedelta(days=first.day))
    whole = IndexedLedger([row.row() for row in lines], [row.row() for row in entries], policy)
    key = decisions(whole)
    disputed = disagreements(past, key)
    division = divide(whole, key, {one.line for one in disputed})
    return Imported(
        text=text_of(policy, lines, entries, division.parts),
        banks=banks,
        ledgers=ledgers,
        lines=lines,
        entries=entries,
        policy=policy,
        answers=Counter(decision.outcome for decision in key.values()),
        past_matches=len(past) if matches else None,
        disagreements=disputed,
        crowded=division.crowded,
        parts={p: sum(len(item.subjects) for item in own) for p, own in division.parts.items()},
        stand_ins=settings.stand_ins,
    )


def _proved(
    bank: Sequence[Path], ledger: Sequence[Path], settings: Settings
) -> tuple[list[Reading], list[Reading]]:
    banks = read_files(bank, "bank", settings)
    for reading in banks:
        prove(reading)
    currencies = {s.currency for reading in banks for s in reading.statements if s.lines}
    if not currencies:
        raise InputError(f"{bank[0]}: the statement has no lines")
    usual = settings.currency or (min(currencies) if len(currencies) == 1 else "")
    ledgers = read_files(ledger, "ledger", structs.replace(settings, currency=usual))
    keep_cash(ledgers, banks, settings.cash_accounts if ledgers else ())
    for reading in ledgers:
        prove(reading)
    drop_overlaps(banks)
    drop_overlaps(ledgers)
    for side, readings in (("bank", banks), ("ledger", ledgers)):
        count = sum(len(s.lines) for reading in readings for s in reading.statements)
        if count > MAX_LINES:
            raise InputError(f"the {side} files have {count:,} lines; the limit is {MAX_LINES:,}")
    return banks, ledgers


def _postings(readings: Sequence[Reading], side: Side, keys: dict[str, str]) -> list[Posting]:
    """Labelled bank:12, or bank2:12 in a second file. `keys` gains the id of each in its file."""
    rows = []
    for number, reading in enumerate(readings, 1):
        found = [(line, statement) for statement in reading.statements for line in statement.lines]
        cut = 0
        for line, statement in sorted(found, key=lambda pair: pair[0].place):
            label = f"{side}{number if number > 1 else ''}:{line.place}"
            texts = line.counterparty, line.reference, line.memo
            cut += max(map(len, texts)) > MAX_TEXT
            party, reference, memo = (text[:MAX_TEXT].strip() for text in texts)
            account = statement.account[:MAX_TEXT] or _UNNAMED_ACCOUNT
            status = line.status or _SETTLED[side]
            figures = line.date, line.amount_minor, statement.currency
            rows.append(Posting(label, account, *figures, party, reference, memo, status))
            keys[label] = line.key
        if cut:
            reading.notes.append(f"text was cut to {MAX_TEXT} characters in {cut:,} of its lines")
    return rows
