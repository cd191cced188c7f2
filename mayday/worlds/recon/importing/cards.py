"""Tells whether a statement shows charges as positive amounts, as those of cards often do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.headers import PARTIES, folded, hints
from mayday.worlds.recon.importing.records import Record, Table
from mayday.worlds.recon.importing.steps import Steps

_CARD_NUMBER = re.compile(r"'?(?:[3-6]\d{14,15}|[\d ]{0,7}[*xX•][*xX• -]{3,14}\d{4,5})'?")
_CARD_TITLE = re.compile(
    r"credit ?card|charge card|kreditkarte|carte de credit|tarjeta de credito|carta di credito"
    r"|cartao de credito|kreditkort"
)


def mostly_positive(values: Sequence[int]) -> bool:
    return sum((value > 0) - (value < 0) for value in values) > 0


def mostly_negative(values: Sequence[int]) -> bool:
    return sum((value > 0) - (value < 0) for value in values) < 0


@dataclass
class _Described:
    """The amounts of the first lines, by what their text says that they are."""

    payments: list[int] = field(default_factory=list)
    """Such as "Payment received". On a card's statement these are money in."""
    thanked: list[int] = field(default_factory=list)
    """Those of them that thank the holder, as only a card's statement does."""
    purchases: list[int] = field(default_factory=list)
    income: list[int] = field(default_factory=list)
    others: list[int] = field(default_factory=list)
    """All but those payments, and refunds."""
    paying: list[int] = field(default_factory=list)
    """Those of the others that speak of a payment at all."""


def _description(table: Table, record: Record) -> str:
    columns = [*(c for r, c in table.layout.column.items() if r in PARTIES), *table.layout.memos]
    return " ".join(text_of(record.cells[column]) for column in columns)


def _described(table: Table, values: Sequence[int]) -> _Described:
    found, types = _Described(), table.layout.named("type")
    for record, value in zip(table.sample, values, strict=False):
        typed = (text_of(record.cells[column]) for column in types)
        said = hints("in a description", " ".join([*typed, _description(table, record)]))
        if not value or "undone" in said:
            continue
        if "payment" in said and said & {"thanks", "received"}:
            found.payments.append(value)
            found.thanked += [value] * ("thanks" in said)
        else:
            found.others.append(value)
            found.paying += [value] * ("payment" in said)
            found.purchases += [value] * ("purchase" in said)
            found.income += [value] * ("income" in said)
    return found


def _names_a_card(table: Table) -> bool:
    """By a title, or by a column that gives nearly every line a card."""
    layout = table.layout
    for column in range(layout.width):
        texts = [text for text in table.texts(column) if text]
        named = "card" in hints("in a header", layout.title(column))
        numbered = not layout.title(column) and all(map(_CARD_NUMBER.fullmatch, texts))
        if (named or numbered) and len(texts) * 2 > len(table.sample):
            return True
    return any(_CARD_TITLE.search(folded(title[:200])) for title in table.titles)


def is_a_card(table: Table, nets: Sequence[int]) -> bool:
    """For lines whose directions are known."""
    if table.side == "ledger":
        return False
    return _names_a_card(table) or mostly_positive(_described(table, nets).thanked)


def sign_advice(table: Table) -> str:
    column = table.layout.column[table.layout.money()[0]]
    return (
        f"if money out is positive, pass {table.option('out', column)}; if money in is, pass "
        f"{table.option('in', column)}"
    )


def orientation(table: Table, values: Sequence[int], steps: Steps) -> tuple[int, bool]:
    """1 if money in is positive and -1 if money out is, and whether this seems to be a card."""
    card = False
    # A processor's export, known by its net amounts, names its customers' cards.
    if table.side == "bank" and not table.layout.named("net"):
        found = _described(table, values)
        card = _names_a_card(table) or bool(found.thanked)
        if because := _why_turned(values, steps, found, card):
            table.notes.append(f"positive amounts are read as money out, as {because}")
            return -1, True
        if doubt := _doubt(table, values, steps, found, card):
            raise InputError(doubt)
    if len(values) > 1 and min(values) >= 0 and not steps.count:
        option = table.option("out", table.layout.column["amount"])
        table.notes.append(
            f"no amount has a minus sign, so all are read as money in; if all are money out, pass "
            f"{option}"
        )
    return 1, card


def _why_turned(values: Sequence[int], steps: Steps, found: _Described, card: bool) -> str:
    earned = sum(value > 0 for value in found.income) * 3 > len(found.others)
    paid = found.payments and max(found.payments) < 0
    if paid and mostly_positive(found.others) and not earned:
        return "the payments to the card are negative"
    # With no signs at all, a first line that no balance covers could have gone either way.
    covered = card or min(values) < 0 or steps.cover_every_line
    if steps.oppose(values) and (steps.all_negative or (mostly_positive(values) and covered)):
        return "the balances fall by them"
    return ""


def _doubt(table: Table, values: Sequence[int], steps: Steps, found: _Described, card: bool) -> str:
    """What to say if the signs look like a card's and nothing settles them."""
    if mostly_negative(found.purchases) or (steps.all_negative and steps.prove(values)):
        return ""
    if mostly_positive(found.payments) and min(found.others, default=0) < 0:
        return ""
    if min(values) >= 0 and found.others and (found.thanked or (found.purchases and found.income)):
        return (
            "no amount has a sign, but the descriptions show money in and money out; name the "
            f"column that tells them apart with {table.option('direction')}COLUMN, or export the "
            "statement with signs"
        )
    if mostly_negative(found.others or [-value for value in found.thanked]):
        return ""
    if card or found.purchases or (not steps.count and _reads_like_shopping(table, found)):
        return f"these signs look like a card's, where charges are positive; {sign_advice(table)}"
    return ""


def _reads_like_shopping(table: Table, found: _Described) -> bool:
    """Whether nearly all amounts are positive, none is income, and something points to a card.

    That is a column of merchants, the capitals of a till, or that only payments are negative.
    """
    layout, positive = table.layout, sum(value > 0 for value in found.others)
    if mostly_positive(found.income) or mostly_positive(found.payments):
        return False
    if not positive or positive * 3 < len(found.others) * 2 or layout.named("payer"):
        return False
    if found.paying and found.paying == [value for value in found.others if value < 0]:
        return True
    texts = [_description(table, record) for record in table.sample]
    capitals = sum(text.isupper() for text in texts) * 2 > len(texts)
    merchants = any("merchant" in hints("in a header", name) for name in layout.header)
    if positive == 1:
        return merchants and capitals
    return merchants or (capitals and (layout.guessed or not layout.named("counterparty")))
