"""Deals a table's lines and balances to its accounts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

from mayday.core.errors import InputError
from mayday.worlds.recon.importing import fees
from mayday.worlds.recon.importing.figures import Figures
from mayday.worlds.recon.importing.headers import cues_in
from mayday.worlds.recon.importing.reading import Line, Statement
from mayday.worlds.recon.importing.records import Record, Table
from mayday.worlds.recon.importing.remedies import remedy
from mayday.worlds.recon.importing.signs import movements
from mayday.worlds.recon.importing.steps import Steps
from mayday.worlds.recon.importing.totals import Totals


def _is_account(heading: str) -> bool:
    return "account" in cues_in(heading) and bool(re.search(r"\d{3}", heading))


class Accounts:
    def __init__(self, table: Table, figures: Figures) -> None:
        self._table, self._figures = table, figures
        layout = table.layout
        # A general ledger may name each account in a heading above its rows.
        sections = {record.section for record in table.lines}
        headed = len(sections) > 1 and (table.side == "ledger" or all(map(_is_account, sections)))
        summed = {r.section for r in table.records if r.kind != "line" and r.number > layout.start}
        self.summed_apart = headed and len(summed) > 1 and "account" not in layout.column
        self._by_section = self.summed_apart or (headed and layout.given.get("account") != "")
        named = zip(table.lines, figures.currencies, strict=True)
        keys = [(self._name(record), currency) for record, currency in named]
        self._statements = {key: self._statement(*key) for key in dict.fromkeys(keys)}
        self._of_line = [self._statements[key] for key in keys]
        self._balances = figures.balances()
        self._place_balances()

    def _name(self, record: Record) -> str:
        return self._table.text(record, "account") or record.section * self._by_section

    def _statement(self, account: str, currency: str) -> Statement:
        table = self._table
        statement = Statement(account=account, currency=currency)
        statement.titles = () if account else (*table.titles, table.lines[0].section)
        statement.remedy = partial(remedy, table)
        return statement

    def _place_balances(self) -> None:
        """Give each account its first opening balance and its last closing one."""
        by_name = {statement.account: statement for statement in self._statements.values()}
        passed, layout = 0, self._table.layout
        for record in self._table.records:
            passed += record.kind == "line"
            if record.kind not in ("opening", "closing"):
                continue
            name = self._name(record) if record.number > layout.start else ""
            if self._by_section and name and name not in by_name:
                continue  # an account with a balance and no rows
            near = max(passed - 1, 0) if record.kind == "closing" else passed % len(self._of_line)
            statement = self._of_line[near]
            currency = self._table.text(record, "currency").upper() or statement.currency
            if name in by_name:
                statement = self._statements.get((name, currency), by_name[name])
            elif name and self._table.side == "ledger":
                continue
            value = self._figures.balance(record, statement.currency)
            if record.kind == "closing":
                statement.closing = value
            elif statement.opening is None or self._is_nearer(record, passed):
                statement.opening = value

    def _is_nearer(self, record: Record, passed: int) -> bool:
        """Of the headings above the first line, the last is that line's own."""
        return not passed and record.section == self._table.lines[0].section

    def nets(self) -> list[int]:
        """What each line moved. Balances of what is owed are turned into the holder's view."""
        table, first = self._table, self._of_line[0]
        pairs = zip(table.lines, self._of_line, strict=True)
        booked = [None if record.status else id(statement) for record, statement in pairs]
        steps = Steps(self._balances, booked, first.opening, first.closing)
        nets, may_owe = movements(table, self._figures, steps)
        nets = [-net if r.turned else net for r, net in zip(table.lines, nets, strict=True)]
        costs = fees.fees_of(table, self._figures, steps, nets)
        fees.check_unknown_money(table, steps)
        nets = [net - cost for net, cost in zip(nets, costs, strict=True)]
        if may_owe and steps.oppose(nets):
            table.notes.append("the balances are read as what is owed")
            self._balances = [balance and -balance for balance in self._balances]
            for statement in self._statements.values():
                statement.opening = statement.opening and -statement.opening
                statement.closing = statement.closing and -statement.closing
        return nets

    def check_not_a_journal(self, nets: Sequence[int]) -> None:
        """Both sides of every entry, taken for one account, would cancel each other out."""
        table, layout = self._table, self._table.layout
        if len(self._statements) > 1 or "debit" not in layout.column or not any(nets):
            return
        by_day: Counter[str] = Counter()
        for record, net in zip(table.lines, nets, strict=True):
            by_day[table.text(record, "date")] += net
        varied = [column for column in layout.unused() if len(set(table.texts(column))) > 1]
        if varied and not any(by_day.values()) and not self._of_line[0].account:
            raise InputError(
                "each day's debits equal its credits, so this is a journal of several accounts; "
                f"name their column with {table.option('account')}COLUMN, and the cash account "
                "with --cash-account NAME"
            )

    def statements(self, lines: Iterable[Line]) -> list[Statement]:
        table, figures = self._table, self._figures
        totals = Totals(table, figures) if any(r.kind == "total" for r in table.records) else None
        dealt, last = zip(lines, self._of_line, self._balances, strict=True), None
        for record in table.records:
            if record.kind == "line":
                line, last, balance = next(dealt)
                line.balance = balance
                last.lines.append(line)
                if totals:
                    totals.add(record, last.currency, line.amount_minor)
            elif totals and record.kind == "opening":
                totals.add(record, (last or self._of_line[0]).currency)
            elif totals and last and record.kind == "total":
                named = table.text(record, "currency")
                totals.check(record, figures.currency(record) if named else last.currency)
        return list(self._statements.values())
