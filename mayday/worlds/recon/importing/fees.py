"""Finds what each line moved once its fees are counted."""

from collections.abc import Sequence

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.amounts import roughly
from mayday.worlds.recon.importing.cards import mostly_negative
from mayday.worlds.recon.importing.figures import Figures
from mayday.worlds.recon.importing.grid import is_blank
from mayday.worlds.recon.importing.headers import folded, hints, meaning
from mayday.worlds.recon.importing.records import Table
from mayday.worlds.recon.importing.steps import Steps, moved_by


def prefer_net(table: Table) -> None:
    """Take the net column for the amount if it is net of fees, and not if it is net of tax."""
    layout = table.layout
    gross = layout.column.get("amount")
    net = next((column for column in layout.named("net") if column != gross), None)
    if gross is None or net is None or layout.given.keys() & {"amount", "fee"}:
        return
    pairs = [(record.cells[gross], record.cells[net]) for record in table.lines]
    if any(is_blank(after) and not is_blank(before) for before, after in pairs):
        return
    if any(_differ_by(table, gross, net, tax) for tax in layout.named("tax")):
        return
    by_net, by_gross = (moved_by(table, [column]).count(True) for column in (net, gross))
    if by_net > by_gross or (by_net == by_gross and any(_fee_columns(table))):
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
        and "fee" in hints("in a header", layout.title(column))
        and roughly(table.texts(column))
    ]
    return named, hinted


def _money_words(table: Table) -> list[str]:
    layout = table.layout
    return folded(" ".join(layout.title(layout.column[role]) for role in layout.money())).split()


def _already_net(table: Table) -> bool:
    return any(meaning("columns", word) == "net" for word in _money_words(table))


def fees_of(table: Table, figures: Figures, steps: Steps, nets: Sequence[int]) -> list[int]:
    """What each line cost beyond its amount. The balances say whether the amounts include it."""
    layout, nothing = table.layout, [0] * len(nets)
    given = layout.given.get("fee")
    double_entry = table.side == "ledger" and len(layout.money()) > 1
    if given == "" or (not given and (_already_net(table) or double_entry)):
        layout.column.pop("fee", None)
        return nothing
    named, hinted = _fee_columns(table)
    costs = {column: _costs(figures.values(column)) for column in named + hinted * (not given)}
    costs = {column: cost for column, cost in costs.items() if any(cost)}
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


def _costs(values: list[int]) -> list[int]:
    """Fees are written with either sign, and a fee that is given back has the other."""
    return [-value for value in values] if mostly_negative(values) else values


def _best_fit(steps: Steps, nets: Sequence[int]) -> int:
    """A card's balances may be of what is owed."""
    return max(steps.held(nets), steps.held([-net for net in nets]))
