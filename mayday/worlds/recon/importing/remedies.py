"""Finds the option under which a table's running balances would agree with its lines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mayday.core.money import decimals
from mayday.worlds.recon.importing.amounts import roughly
from mayday.worlds.recon.importing.cards import sign_advice
from mayday.worlds.recon.importing.figures import INWARD
from mayday.worlds.recon.importing.reading import Line, Statement
from mayday.worlds.recon.importing.records import Table
from mayday.worlds.recon.importing.steps import Steps, moved_by

_AROUND = 100
"""How many lines on either side of the first wrong balance the options are tried on."""


def remedy(table: Table, statement: Statement, place: int) -> str:
    """For the line at `place`. Dropping the proof is advised only if no misreading is found."""
    settled = statement.settled
    at = next((n for n, line in enumerate(settled) if line.place == place), 0)
    lines = settled[max(at - _AROUND, 0) : at + _AROUND]
    places = {line.place for line in lines}
    near = replace(table, lines=[record for record in table.lines if record.number in places])
    otherwise = (
        "a row is missing or misread; export the whole period or, if rows were left out on "
        f"purpose, pass {table.option('balance')}"
    )
    return next(_misreadings(near, lines, statement.currency), otherwise)


def _misreadings(table: Table, lines: Sequence[Line], currency: str) -> Iterator[str]:
    layout = table.layout
    nets, balances = [line.amount_minor for line in lines], [line.balance for line in lines]
    steps = Steps(balances, [""] * len(lines))
    if steps.prove([-net for net in nets]):
        yield f"the balances move against the amounts; {_turning_advice(table)}"
    money = [layout.column[role] for role in layout.money()]
    one_way = min(nets) >= 0 or max(nets) <= 0
    if one_way and len(money) == 1 and all(moved_by(table, money)):
        yield (
            "the amounts have no signs, but the balances rise and fall; name the column that tells "
            f"them apart with {table.option('direction')}COLUMN, or export the statement with signs"
        )
    for column in layout.unused():
        name = layout.name(column)
        values = [v // 10 ** (4 - decimals(currency)) for v in roughly(table.texts(column)) or []]
        if any(values) and steps.prove([n - abs(v) for n, v in zip(nets, values, strict=True)]):
            yield f"they agree if {name} is a fee; pass {table.option('fee', column)}"
        if any(values) and steps.prove(values):
            yield f"they agree with {name}; pass {table.option('amount', column)}"
    yield from _idle_types(table, lines)
    for column in layout.unused():
        texts = table.texts(column)
        apart = Steps(balances, texts)
        if apart.prove(nets) and apart.count * 2 >= steps.count and all(texts):
            option = table.option("account", column)
            yield f"they agree within each {layout.name(column)}; pass {option}"


def _idle_types(table: Table, lines: Sequence[Line]) -> Iterator[str]:
    """A type or status whose rows leave the balance as it was."""
    layout = table.layout
    nets, balances = [line.amount_minor for line in lines], [line.balance for line in lines]
    statuses = [column for role, column in layout.column.items() if role == "status"]
    for column in (*layout.unused(), *layout.extras, *statuses):
        texts = table.texts(column)
        for word in sorted(set(texts) - {""}) if len(set(texts)) * 2 <= len(texts) + 2 else ():
            rest = [None if text == word else "" for text in texts]
            kept = {balance for balance, one in zip(balances, rest, strict=True) if one == ""}
            if set(balances) <= {None, *kept} and Steps(balances, rest).prove(nets):
                option = table.wording.option(word, "void")
                yield f"they agree if rows marked {word[:40]!r} moved no money; pass {option}"


def _turning_advice(table: Table) -> str:
    layout = table.layout
    if len(layout.money()) == 1:
        return sign_advice(table)
    roles = sorted(layout.money(), key=INWARD[table.side].__getitem__)
    outs, ins = (layout.column[role] for role in roles)
    return (
        f"if {layout.name(outs)} holds money in, pass {table.option('in', outs)} "
        f"{table.option('out', ins)}; if the balance is what you owe, pass "
        + table.option("balance")
    )
