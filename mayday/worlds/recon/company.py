"""Generates a company's books from its description in simulator/recon/ and a seed."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from random import Random

from msgspec import Struct, convert

from mayday.core import document
from mayday.core.bundled import bundled
from mayday.core.calls import Json, Row
from mayday.core.schema import typed
from mayday.core.text import fold_name, fold_reference
from mayday.worlds.recon.rules import Policy

_SUFFIXES = ("Inc", "LLC", "Ltd.", "GmbH", "B.V.", "Corp", "PLC", "Limited")
_MEMOS = ("", "", "Invoice payment", "Monthly services", "Goods delivered", "Wire transfer")


class Company(Struct, frozen=True, forbid_unknown_fields=True):
    description: str
    accounts: dict[str, str]
    """Name to currency. The first is the main account."""
    policies: dict[str, list[int | str]]
    """For each rule, the values to draw one from."""
    page_size: list[int]
    work: list[str]
    """The kinds of item that every instance holds."""
    more_work: list[str] = []
    more_count: int = 0
    unmatched_entries: int = 0
    spread: bool = False
    """Whether the work is spread over all accounts."""


def company_names() -> list[str]:
    return sorted(path.stem for path in bundled("simulator", "recon", "companies").glob("*.yaml"))


@cache
def company(name: str) -> Company:
    return convert(_read("companies", f"{name}.yaml"), Company)


@cache
def _counterparties() -> list[str]:
    return list(_read("counterparties.yaml"))


def _read(*path: str) -> Json:
    return typed(document.read(bundled("simulator", "recon", *path)).data, {})


class Month:
    """A month's ordinary work. Each item has its own party, so none competes with another."""

    def __init__(self, firm: Company, policy: Policy, avoid: Iterable[Row], rng: Random) -> None:
        self.lines: list[Row] = []
        self.entries: list[Row] = []
        self._firm, self._policy, self._rng = firm, policy, rng
        avoid = list(avoid)
        self._references = {fold_reference(row["reference"]) for row in avoid}
        taken = {fold_name(row["counterparty"]) for row in avoid}
        self._parties = [name for name in _counterparties() if fold_name(name) not in taken]
        self._closed = min(date.fromisoformat(policy.closed_through), date(9000, 1, 1))
        self._window = min(policy.window, 30)
        for kind in (*firm.work, *rng.sample(firm.more_work, firm.more_count)):
            _KINDS[kind](self, *self._pair())
        for _ in range(firm.unmatched_entries):
            self.entries.append(self._pair()[1])

    def _pair(self) -> tuple[Row, Row]:
        """A line and an entry that match exactly."""
        rng, accounts = self._rng, list(self._firm.accounts.items())
        account, currency = rng.choice(accounts) if self._firm.spread else accounts[0]
        party = self._parties.pop(rng.randrange(len(self._parties))) if self._parties else ""
        most = max(min(self._policy.limit, 5 * 10**7) * 4 // 5, 1)
        day = self._closed + timedelta(days=self._window + rng.randint(1, 20))
        line = {
            "account": account,
            "date": day.isoformat(),
            "amount_minor": rng.choice((-1, 1)) * rng.randint(max(most // 20, 1), most),
            "currency": currency,
            "counterparty": party,
            "reference": self._reference(),
            "memo": rng.choice(_MEMOS),
            "status": "booked",
            "reconciled": False,
        }
        return line, {**self._lagged(line), "status": "posted", "memo": rng.choice(_MEMOS)}

    def _reference(self) -> str:
        while True:
            reference = (
                f"{self._rng.choice(('AP', 'AR', 'SO', 'PO'))}-{self._rng.randint(10**4, 10**6)}"
            )
            if fold_reference(reference) not in self._references:
                self._references.add(fold_reference(reference))
                return reference

    def _lagged(self, row: Row) -> Row:
        return _moved(row, self._rng.randint(-self._window, min(self._window, 1)))

    def _shares(self, row: Row, count: int) -> list[Row]:
        """Unequal parts of a row's amount, none so small that the rest would match without it."""
        weights = self._rng.sample(range(10, 30), count)
        parts = [row["amount_minor"] * weight // sum(weights) for weight in weights[1:]]
        return [
            {**row, "amount_minor": part} for part in (row["amount_minor"] - sum(parts), *parts)
        ]

    def _add(self, lines: Sequence[Row], entries: Sequence[Row]) -> None:
        self.lines += lines
        self.entries += entries

    def exact(self, line: Row, entry: Row) -> None:
        self._add([line], [entry])

    def respelled_reference(self, line: Row, entry: Row) -> None:
        line["reference"] = line["reference"].lower().replace("-", self._rng.choice(" /."))
        self._add(
            [{**line, "counterparty": f"{line['counterparty'][:9].upper()} PAYMENTS"}], [entry]
        )

    def no_reference(self, line: Row, entry: Row) -> None:
        for row in self._rng.choice(([line], [entry], [line, entry])):
            row["reference"] = ""
        entry["counterparty"] += f", {self._rng.choice(_SUFFIXES)}"
        self._add([{**line, "counterparty": line["counterparty"].upper()}], [entry])

    def split(self, line: Row, entry: Row) -> None:
        self._add([line], self._shares(entry, self._rng.randint(2, 4)))

    def batch(self, line: Row, entry: Row) -> None:
        self._add(self._shares(line, self._rng.randint(2, 4)), [entry])

    def fee(self, line: Row, entry: Row) -> None:
        fee = self._policy.tolerance + self._rng.randint(100, 2500)
        gross = {**entry, "amount_minor": entry["amount_minor"] + fee}
        self._add([line], [gross, {**entry, "amount_minor": -fee, "memo": "Bank fee"}])

    def recurring(self, line: Row, entry: Row) -> None:
        """The same party and amount twice, told apart by reference or by date."""
        if self._rng.random() < 0.5:
            other = {"reference": self._reference()}
            self._add([line, line | other], [entry, entry | other])
        else:
            later = 2 * self._window + 7
            self._add([line, _moved(line, later)], [entry, _moved(entry, later)])

    def at_tolerance(self, line: Row, entry: Row) -> None:
        entry["amount_minor"] += self._rng.choice((-1, 1)) * self._policy.tolerance
        self._add([line], [entry])

    def at_window(self, line: Row, entry: Row) -> None:
        entry["date"] = _moved(line, self._rng.choice((-1, 1)) * self._window)["date"]
        self._add([line], [entry])

    def at_limit(self, line: Row, entry: Row) -> None:
        amount = self._rng.choice((-1, 1)) * self._policy.limit
        gap = self._policy.tolerance * (1 if amount > 0 else -1)
        self._add([line | {"amount_minor": amount}], [entry | {"amount_minor": amount + gap}])

    def first_open_day(self, line: Row, entry: Row) -> None:
        day = {"date": (self._closed + timedelta(days=1)).isoformat()}
        self._add([line | day], [entry | day])

    def lookalike(self, line: Row, entry: Row) -> None:
        """Beside the right rows, a copy of one that a single field rules out."""
        elsewhere = {"account": "clearing"}
        far = {"date": _moved(line, 2 * self._window + 3)["date"]}
        unfit: list[Row] = [{"status": "draft"}, {"status": "void"}, {"reconciled": True}]
        unfit += [elsewhere, far, {"currency": "CHF"}, {"reference": self._reference()}]
        if self._rng.random() < 0.7:
            self._add([line], [entry, entry | self._rng.choice(unfit)])
        else:
            self._add([line, line | self._rng.choice([{"status": "pending"}, *unfit[2:]])], [entry])

    def over_limit(self, line: Row, entry: Row) -> None:
        amount = {"amount_minor": self._policy.limit + self._rng.randint(1, 50_000)}
        self._add([line | amount], [entry | amount])

    def unmatched(self, line: Row, entry: Row) -> None:
        self._add([line], [])

    def pending(self, line: Row, entry: Row) -> None:
        self._add([line | {"status": "pending"}], [entry] * self._rng.randint(0, 1))

    def closed(self, line: Row, entry: Row) -> None:
        day = {"date": (self._closed - timedelta(days=self._rng.choice((0, 0, 3, 20)))).isoformat()}
        self._add([line | day], [entry | day] * self._rng.randint(0, 1))

    def reconciled(self, line: Row, entry: Row) -> None:
        day = {"date": self._closed.isoformat()} if self._rng.random() < 0.3 else {}
        self._add([line | day | {"reconciled": True}], [])


def _moved(row: Row, days: int) -> Row:
    return {**row, "date": (date.fromisoformat(row["date"]) + timedelta(days=days)).isoformat()}


_KINDS: dict[str, Callable[[Month, Row, Row], None]] = {
    name: kind for name, kind in vars(Month).items() if callable(kind) and not name.startswith("_")
}
