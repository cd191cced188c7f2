"""Tells whether a statement shows charges as positive amounts, as those of cards often do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.headers import folded, hints, meaning
from mayday.worlds.recon.importing.records import Record, Table
from mayday.worlds.recon.importing.steps import Steps

_CARD_NUMBER = re.compile(r"'?(?:[3-6]\d{14,15}|[\d ]{0,7}[*xX•][*xX• -]{3,14}\d{4,5})'?")
_CARD_TITLE = re.compile(
    r"credit ?card|charge card|kreditkarte|carte de credit|tarjeta de credito|carta di credito"
    r"|cartao de credito|kreditkort|\bvisa\b(?! debit)|master ?card|\bamex\b|minimum payment"
)
_OWED = re.compile(r"\bow(?:ed|ing)\b|available credit|credit available|credit limit")


def mostly_positive(values: Sequence[int]) -> bool:
    return sum((value > 0) - (value < 0) for value in values) > 0


def mostly_negative(values: Sequence[int]) -> bool:
    return sum((value > 0) - (value < 0) for value in values) < 0


@dataclass
class _Described:
    """The amounts of the first lines, by what their text says that they are."""

    payments: list[int] = field(default_factory=list)
    """Such as "Payment received". On a card's statement these are money in."""
    anonymous: list[int] = field(default_factory=list)
    """Those of them that name nobody, unlike the payment of a bill from a current account."""
    thanked: list[int] = field(default_factory=list)
    """Those of them that thank the holder, as a card's statement does."""
    purchases: list[int] = field(default_factory=list)
    income: list[int] = field(default_factory=list)
    others: list[int] = field(default_factory=list)
    """All but those payments, and refunds."""
    paying: list[int] = field(default_factory=list)
    """Those of the others that speak of a payment, give thanks, or only say how one was made."""
    bare: list[int] = field(default_factory=list)
    """Those of the others that say "payment" and how it was made, but not to whom."""
    undone: list[int] = field(default_factory=list)
    """Refunds and reversals."""

    @property
    def earned(self) -> bool:
        """Whether more than a third of the others are positive, and described as income."""
        return sum(value > 0 for value in self.income) * 3 > len(self.others)


def _description(record: Record, columns: Sequence[int]) -> str:
    return " ".join(text_of(record.cells[column]) for column in columns)


def _described(table: Table, values: Sequence[int]) -> _Described:
    layout, found = table.layout, _Described()
    columns = [*layout.named("type"), *layout.describing()]
    others = [c for c in layout.named("counterparty") if c in layout.column.values()]
    parties = [c for c in others if "merchant" not in hints("in a header", layout.title(c))]
    for record, value in zip(table.sample, values, strict=False):
        text = _description(record, columns)
        said = hints("in a description", text)
        if not value or "undone" in said:
            found.undone += [value] * bool(value)
            continue
        if value < 0 and any(_names_a_party(text_of(record.cells[c])) for c in parties):
            said -= {"payment", "thanks", "means"}
        if "payment" in said and said & {"thanks", "received"}:
            found.payments.append(value)
            found.anonymous += [value] * _names_nobody(text)
            found.thanked += [value] * ("thanks" in said)
        else:
            found.others.append(value)
            nameless = value < 0 and "means" in said and _names_nobody(text)
            found.paying += [value] * bool(nameless or said & {"payment", "thanks"})
            found.bare += [value] * ("payment" in said and _names_nobody(text))
            found.purchases += [value] * ("purchase" in said)
            found.income += [value] * ("income" in said or said >= {"interest", "payment"})
    return found


def _names_nobody(text: str) -> bool:
    words = (word for word in folded(text[:200]).split() if not word.isdecimal())
    return all(meaning("in a description", word) for word in words)


def _names_a_party(text: str) -> bool:
    return not _names_nobody(text) and not hints("in a description", text) & {"payment", "thanks"}


def _names_a_card(table: Table) -> bool:
    """By a title, or by a column that gives nearly every line a card."""
    layout = table.layout
    for column in range(layout.width):
        texts = [text for text in table.texts(column) if text]
        named = "card" in hints("in a header", layout.title(column))
        numbered = not layout.title(column) and all(map(_CARD_NUMBER.fullmatch, texts))
        if (named or numbered) and len(texts) * 2 > len(table.sample):
            return True
    titles = [folded(title[:200]) for title in table.titles]
    owed = any(map(_OWED.search, (*titles, *map(folded, layout.header))))
    return owed or any(map(_CARD_TITLE.search, titles))


def is_a_card(table: Table, nets: Sequence[int]) -> bool:
    """For lines whose directions are known."""
    if table.side == "ledger":
        return False
    return _names_a_card(table) or mostly_positive(_described(table, nets).thanked)


def sign_advice(table: Table) -> str:
    layout = table.layout
    column = layout.column["in" if layout.money()[1:] else layout.money()[0]]
    if layout.money()[1:]:
        other = layout.column["out"]
        return (
            f"if {layout.name(column)} is money out, pass {table.option('out', column)} "
            f"{table.option('in', other)}; if it is money in, pass {table.option('in', column)} "
            + table.option("out", other)
        )
    return (
        f"if money out is positive, pass {table.option('out', column)}; if money in is, pass "
        f"{table.option('in', column)}"
    )


def orientation(table: Table, values: Sequence[int], steps: Steps) -> tuple[int, bool]:
    """1 if money in is positive and -1 if money out is, and whether this seems to be a card."""
    card = unsure = False
    # A processor's export, known by its net amounts, names its customers' cards.
    if table.side == "bank" and not table.layout.named("net"):
        found = _described(table, values)
        named = _names_a_card(table)
        card = named or (bool(found.thanked) and not found.earned)
        if because := _why_turned(values, steps, found, named):
            table.notes.append(f"positive amounts are read as money out, as {because}")
            return -1, True
        if doubt := _doubt(table, values, steps, found, card):
            raise InputError(doubt)
        unsure = _nearly_all_positive(found) and len(found.others) > 2 and not found.earned
    if len(values) > 1 and min(values) >= 0 and not steps.count:
        option = table.option("out", table.layout.column.get("amount"))
        table.notes.append(
            f"no amount has a minus sign, so all are read as money in; if all are money out, pass "
            f"{option}, and if a column tells them apart, {table.option('direction')}COLUMN"
        )
    elif unsure and "amount" in table.layout.column:
        option = table.option("out", table.layout.column["amount"])
        table.notes.append(
            f"most amounts are positive, and are read as money in; if they are a card's charges, "
            f"pass {option}"
        )
    return 1, card


def _why_turned(values: Sequence[int], steps: Steps, found: _Described, named: bool) -> str:
    paid = found.payments and max(found.payments) < 0
    sure = found.anonymous or named
    if paid and sure and mostly_positive(found.others) and not found.earned:
        return "the payments to the card are negative"
    # With no signs at all, a first line that no balance covers could have gone either way.
    covered = named or found.thanked or min(values) < 0 or steps.cover_every_line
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
    repaid = card and _repaid_by_negatives(found)
    if mostly_negative(found.others or [-value for value in found.thanked]) and not repaid:
        return ""
    paid = mostly_negative(found.payments) and not found.earned
    if card or paid or found.purchases or _reads_like_shopping(table, found, steps):
        return f"these signs look like a card's, where charges are positive; {sign_advice(table)}"
    return ""


def _repaid_by_negatives(found: _Described) -> bool:
    """Whether a few negative payments are all that tips the amounts to the negative side."""
    paying, others = found.paying, found.others
    if not paying or max(paying) > 0 or len(paying) * 3 > len(others) or found.income:
        return False
    return sum(value > 0 for value in others) * 2 >= len(others) - len(paying)


def _nearly_all_positive(found: _Described) -> bool:
    return sum(value > 0 for value in found.others) * 3 >= len(found.others) * 2 > 0


def _reads_like_shopping(table: Table, found: _Described, steps: Steps) -> bool:
    """Whether nearly all amounts are positive, few are income, and something points to a card.

    That is a column of merchants, the capitals of a till, or that only payments and refunds are
    negative.
    """
    layout, positive = table.layout, sum(value > 0 for value in found.others)
    earning = mostly_positive(found.income) and len(found.income) * 10 > len(found.others)
    if earning or mostly_positive(found.payments):
        return False
    negative = [value for value in found.others if value < 0]
    repaid = 0 < len(negative) <= positive and found.bare == negative
    repaid = repaid and not layout.named("counterparty")
    if not (_nearly_all_positive(found) or repaid) or layout.named("payer"):
        return False
    if steps.count:
        # A balance that rises by the amounts is usually held, so the cue must be a stronger one.
        return repaid
    refunded = mostly_negative(found.undone) and positive > 2 and not layout.named("counterparty")
    if (found.paying or refunded) and found.paying == negative:
        return True
    columns = layout.describing()
    texts = [_description(record, columns) for record in table.sample]
    capitals = sum(text.isupper() for text in texts) * 2 > len(texts)
    cues = {cue for column in range(layout.width) for cue in layout.cues(column)}
    merchants = bool(cues & {"merchant", "spending"})
    if "amount" in layout.column and layout.cues(layout.column["amount"]) & {"fee", "spent"}:
        return True
    # Every personal finance program writes "Payee" and "Category", for accounts of any kind.
    if positive == 1 or (merchants and "merchant" not in cues and len(negative) * 5 > positive):
        return merchants and capitals
    return merchants or (capitals and (layout.guessed or not layout.named("counterparty")))
