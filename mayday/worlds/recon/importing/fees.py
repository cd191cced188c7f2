"""Finds what each line moved once its fees are counted."""

from collections.abc import Sequence
from itertools import pairwise

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.amounts import currency_named, roughly
from mayday.worlds.recon.importing.cards import mostly_negative
from mayday.worlds.recon.importing.figures import Figures, currency_in
from mayday.worlds.recon.importing.grid import is_blank, text_of
from mayday.worlds.recon.importing.headers import MONEY, folded, meaning, role_of
from mayday.worlds.recon.importing.labels import has_cents
from mayday.worlds.recon.importing.records import Table
from mayday.worlds.recon.importing.steps import Steps, moved_by

_PAID = ("settled", "payout")


def check_settled(table: Table) -> None:
    """Stop if the amount differs from one that was billed or paid out, and no balance decides."""
    layout = table.layout
    amount = layout.column.get("amount")
    if amount is None or "amount" in layout.given or layout.column.keys() & {"balance", "fee"}:
        return
    if _already_net(table) or not (ours := _sizes(table, amount)):
        return
    unused = [c for c in layout.unused() if _may_be_money(table, c) and "tax" not in layout.cues(c)]
    sizes = {c: _sizes(table, c) for c in unused if c not in layout.named("net")}
    mixed = "currency" in layout.column and len(set(table.texts(layout.column["currency"]))) > 1
    for column, theirs in sizes.items():
        if not any(b and a != b for a, b in zip(ours, theirs, strict=False)):
            continue
        cues, rest = layout.cues(column), [abs(a - b) for a, b in zip(ours, theirs, strict=True)]
        # Under any names, a third column may hold the small difference between two others.
        remains = len(ours) > 1 and sum(rest) * 4 < sum(theirs) and rest in sizes.values()
        worded = cues & {*_PAID, "total"} or column in layout.named(*MONEY[1:])
        billed = cues == {"settled", "amount"} or (mixed and column in layout.named("amount"))
        if billed or remains or (worded and _is_about_the_amount(table, column)):
            units = [c for c in layout.unused() if layout.cues(c) == {"settled", "currency"}]
            unit = [table.option("currency", *units[:1])] * bool(units or (mixed and billed))
            raise InputError(
                f"{layout.name(amount)} and {layout.name(column)} differ; choose the one that the "
                f"account moved by, with {table.option('amount', amount)} or "
                + " ".join([table.option("amount", column), *unit])
            )


def check_unknown_money(table: Table, steps: Steps) -> None:
    """With no net and no balance, ask about money under an unknown name if it is a fee's size."""
    layout = table.layout
    double_entry = table.side == "ledger" and len(layout.money()) > 1
    if steps.count or double_entry or layout.given.get("fee") == "" or _already_net(table):
        return
    money = [layout.column[role] for role in layout.money()]
    ours = list(map(sum, zip(*(_sizes(table, column) for column in money), strict=False)))
    explained = "fee" in (*layout.column, *layout.extras.values()) or layout.named("net")
    in_cents = any(has_cents(text) for column in money for text in table.texts(column))
    for column in layout.unused():
        known = role_of(layout.title(column))[0] or layout.cues(column) & {"tax", "fee", "account"}
        if known or not _may_be_money(table, column) or not any(theirs := _sizes(table, column)):
            continue
        pairs = [(a, b) for a, b in zip(ours, theirs, strict=False) if b]
        small = sum(b * 2 < a for a, b in pairs) * 2 >= len(pairs) > 0
        priced = any(map(has_cents, table.texts(column)))
        cause = f"{layout.name(column)} may hold money, and nothing shows what it is"
        as_fee = f"if it is a fee that comes on top, pass {table.option('fee', column)}"
        if small and priced and table.side == "bank" and not explained:
            raise InputError(f"{cause}; {as_fee}, and if not, pass {table.option('fee')}")
        if small and (priced or not in_cents):
            table.notes.append(f"{cause}; {as_fee}")
        elif priced and not _repeats(ours, theirs) and not layout.given.keys() & MONEY:
            as_amount = f"if the account moved by it, {table.option('amount', column)}"
            table.notes.append(f"{cause}; {as_fee}, and {as_amount}")


def _repeats(amounts: list[int], others: list[int]) -> bool:
    """Whether a column only holds the amounts again, or their running balance."""
    steps = [abs(after - before) for before, after in pairwise(others)]
    return amounts == others or (any(steps) and steps in (amounts[1:], amounts[:-1]))


def _is_about_the_amount(table: Table, column: int) -> bool:
    """Whether a column is too near the amount in size to be a fee, a count or a running total."""
    ours, theirs = (_sizes(table, c) for c in (table.layout.column.get("amount", column), column))
    near = [abs(a - b) * 2 < a for a, b in zip(ours, theirs, strict=False) if b]
    return "amount" in table.layout.column and sum(near) * 2 > len(near)


def _sizes(table: Table, column: int) -> list[int]:
    return list(map(abs, roughly(table.texts(column)) or []))


def _may_be_money(table: Table, column: int) -> bool:
    layout = table.layout
    return "%" not in layout.title(column) and "not money" not in layout.cues(column)


def prefer_net(table: Table) -> None:
    """Take the net column for the amount if it is net of fees, and not if it is net of tax."""
    layout = table.layout
    gross = layout.column.get("amount")
    net = next((column for column in layout.named("net") if column != gross), None)
    if gross is None or net is None or layout.given.keys() & {"amount", "fee"}:
        return
    pairs = [(record.cells[gross], record.cells[net]) for record in table.lines]
    bare = [record.number for record in table.lines if is_blank(record.cells[gross])]
    if any(is_blank(after) and not is_blank(before) for before, after in pairs):
        if bare:
            raise InputError(f"row {bare[0]}: it has no amount in {layout.name(gross)}; write one")
        if not any(_fee_columns(table)) and any(b != "" and a != b for a, b in pairs):
            table.notes.append(
                f"{layout.name(net)} differs from {layout.name(gross)}, but is not read, because "
                "some rows leave it blank; if the account moved by it, fill them in"
            )
        return
    if not bare and any(_differ_by(table, gross, net, tax) for tax in layout.named("tax")):
        return
    least = [min(roughly(table.texts(column)) or [0]) for column in (gross, net)]
    if not bare and least[0] < 0 <= least[1] and any(_fee_columns(table)):
        return  # the net has no signs, so the fees are taken off the gross
    by_net, by_gross = (moved_by(table, [column]).count(True) for column in (net, gross))
    if bare or by_net > by_gross or (by_net == by_gross and any(_fee_columns(table))):
        layout.column["amount"] = net
        layout.column.pop("fee", None)
    elif by_net == by_gross and table.side == "bank" and any(a != b for a, b in pairs):
        raise InputError(
            f"{layout.name(gross)} and {layout.name(net)} differ; choose the one that the account "
            f"moved by, with {table.option('amount', gross)} or {table.option('amount', net)}"
        )


def _differ_by(table: Table, larger: int, smaller: int, part: int) -> bool:
    wholes, rests, parts = (roughly(table.texts(column)) for column in (larger, smaller, part))
    if not (wholes and rests and parts and any(parts)):
        return False
    rows = zip(wholes, rests, parts, strict=True)
    return all(abs(whole - rest) == abs(one) for whole, rest, one in rows)


def _fee_columns(table: Table) -> tuple[list[int], list[int]]:
    """Those that are called the fee, and those whose names only mention one."""
    layout = table.layout
    named = [c for c in layout.unused() if c in layout.named("fee")]
    named += [column for role, column in layout.column.items() if role == "fee"]
    hinted = [
        column
        for column in layout.unused()
        if column not in named
        and "fee" in layout.cues(column)
        and not (layout.cues(column) & {*_PAID, "amount"} and _is_about_the_amount(table, column))
        and _may_be_money(table, column)
        and roughly(table.texts(column))
    ]
    return [c for c in named if "fee" in layout.given or _may_be_money(table, c)], hinted


def _money_words(table: Table) -> list[str]:
    layout = table.layout
    return folded(" ".join(layout.title(layout.column[role]) for role in layout.money())).split()


def _already_net(table: Table) -> bool:
    """By its name, or as debits and credits that differ from a gross amount beside them."""
    layout = table.layout
    if any(meaning("columns", word) == "net" for word in _money_words(table)):
        return True
    if len(layout.money()) < 2 or not (named := layout.named("amount")):
        return False
    columns = [named[0], *(layout.column[role] for role in layout.money())]
    sizes = [roughly(table.texts(column)) or [] for column in columns]
    return any(
        abs(gross) != abs(one) + abs(other) for gross, one, other in zip(*sizes, strict=False)
    )


def fees_of(table: Table, figures: Figures, steps: Steps, nets: Sequence[int]) -> list[int]:
    """What each line cost beyond its amount. The balances say whether the amounts include it."""
    layout, nothing = table.layout, [0] * len(nets)
    given = layout.given.get("fee")
    double_entry = table.side == "ledger" and len(layout.money()) > 1
    if given == "" or (not given and (_already_net(table) or double_entry)):
        layout.column.pop("fee", None)
        return nothing
    named, hinted = _fee_columns(table)
    costs = {c: _costs(_own_fees(table, figures, c)) for c in named + hinted * (not given)}
    costs = {column: cost for column, cost in costs.items() if any(cost)}
    costs = _without_parts(costs)
    if layout.column.get("fee") not in (*named, None):
        del layout.column["fee"]
    if not costs:
        return nothing
    fees, names = list(map(sum, zip(*costs.values(), strict=True))), list(map(layout.name, costs))
    apart = _best_fit(steps, [net - fee for net, fee in zip(nets, fees, strict=True)])
    included = _best_fit(steps, nets)
    if included > apart and not given:
        layout.column.pop("fee", None)
        table.notes.append(f"the amounts include {' and '.join(names)}, as the balances show")
        return nothing
    totalled = "total" in _money_words(table) and not given
    if included == apart and (unsure := [c for c in costs if c in hinted or totalled]):
        raise InputError(
            f"nothing shows whether the amounts include {layout.name(unsure[0])}; if they do, pass "
            f"{table.option('fee')}, and if it comes on top, pass {table.option('fee', unsure[0])}"
        )
    layout.extras |= {column: "fee" for column in costs if column in layout.unused()}
    doubt = f"; if they include it already, pass {table.option('fee')}" * (included == apart)
    table.notes.append(f"{' and '.join(names)} is taken off the amounts{doubt * (not given)}")
    return fees


def _own_fees(table: Table, figures: Figures, column: int) -> list[int]:
    """A fee that is charged in another currency comes out of another account."""
    layout = table.layout
    units = [c for c in layout.unused() if layout.cues(c) >= {"fee", "currency"}]
    titled = currency_in([layout.title(column)])
    lines = zip(table.lines, figures.currencies, strict=True)
    for record, currency in lines if units or titled else ():
        unit = titled or currency_named(text_of(record.cells[units[0]]).upper())
        if unit not in ("", currency):
            figures.written(column).pop(record.number, None)
    return figures.values(column)


def _without_parts(costs: dict[int, list[int]]) -> dict[int, list[int]]:
    """Where one column is the sum of several others, it alone counts."""
    for column, whole in costs.items() if len(costs) > 2 else ():
        if [2 * fee for fee in whole] == list(map(sum, zip(*costs.values(), strict=True))):
            return {column: whole}
    return costs


def _costs(values: list[int]) -> list[int]:
    """Fees are written with either sign, and a fee that is given back has the other."""
    return [-value for value in values] if mostly_negative(values) else values


def _best_fit(steps: Steps, nets: Sequence[int]) -> int:
    """A card's balances may be of what is owed."""
    return max(steps.held(nets), steps.held([-net for net in nets]))
