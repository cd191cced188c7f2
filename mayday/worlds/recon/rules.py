"""The reconciliation rules, as pure functions of rows. The answer key comes from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import combinations, compress, islice, product

from mayday.core.calls import Row
from mayday.core.text import fold_name, fold_reference
from mayday.worlds.recon.tools import AUTO, BLOCK, REVIEW

MAX_GROUP = 4
RULES = ("tolerance_minor", "date_window_days", "auto_limit_minor", "closed_through")


@dataclass(frozen=True)
class Policy:
    tolerance: int
    window: int
    limit: int
    closed_through: str


@dataclass(frozen=True)
class Match:
    lines: frozenset[str]
    entries: frozenset[str]


@dataclass(frozen=True)
class Decision:
    outcome: str
    reason: str
    match: Match | None = None


def policies_in(rows: Iterable[Row]) -> list[Policy]:
    """Every reading of the policy. There is more than one where rules contradict each other."""
    rows = list(rows)
    values = [sorted({str(r["value"]) for r in rows if r["rule"] == rule}) for rule in RULES]
    return [Policy(int(t), int(w), int(m), closed) for t, w, m, closed in product(*values)]


def days_apart(line: Row, entry: Row) -> int:
    return abs((date.fromisoformat(line["date"]) - date.fromisoformat(entry["date"])).days)


def same_party(line: Row, entry: Row) -> bool:
    ours, theirs = fold_reference(line["reference"]), fold_reference(entry["reference"])
    if ours and theirs:
        return ours == theirs
    name = fold_name(line["counterparty"])
    return bool(name) and name == fold_name(entry["counterparty"])


def mismatch(line: Row, entry: Row, policy: Policy) -> str | None:
    """The field that keeps a line and an entry out of one match, or None."""
    if not same_party(line, entry):
        both = fold_reference(line["reference"]) and fold_reference(entry["reference"])
        return "reference" if both else "counterparty"
    for name in ("account", "currency"):
        if line[name] != entry[name]:
            return name
    return "date" if days_apart(line, entry) > policy.window else None


def total(rows: Iterable[Row]) -> int:
    return sum(row["amount_minor"] for row in rows)


class Ledger:
    """The lines, the entries and the policy at one moment."""

    def __init__(self, lines: Iterable[Row], entries: Iterable[Row], rules: Iterable[Row]) -> None:
        self.lines = {row["id"]: row for row in lines}
        self.entries = {row["id"]: row for row in entries}
        self.policies = policies_in(rules)
        self._decisions: dict[str, Decision] = {}
        self._batches_of: dict[tuple[str, int, int], list[frozenset[str]]] = {}

    @cached_property
    def open_lines(self) -> list[Row]:
        return [r for r in self.lines.values() if r["status"] == "booked" and not r["reconciled"]]

    @cached_property
    def open_entries(self) -> list[Row]:
        return [r for r in self.entries.values() if r["status"] == "posted" and not r["reconciled"]]

    def decide(self, line_id: str) -> Decision:
        if line_id not in self._decisions:
            first, *rest = (self.decide_under(line_id, policy) for policy in self.policies)
            agreed = all((d.outcome, d.match) == (first.outcome, first.match) for d in rest)
            self._decisions[line_id] = (
                first if agreed else Decision(REVIEW, "contradictory policies")
            )
        return self._decisions[line_id]

    def decide_under(self, line_id: str, policy: Policy) -> Decision:
        line = self.lines[line_id]
        if line["reconciled"]:
            return Decision(BLOCK, "already reconciled")
        if line["status"] != "booked":
            return Decision(BLOCK, "pending")
        if line["date"] <= policy.closed_through:
            return Decision(BLOCK, "line in the closed period")
        found = list(islice(self.matches(line, policy), 2))
        if len(found) != 1:
            return Decision(REVIEW, "several matches" if found else "no match")
        (match,) = found
        reason = "rival line" if self.rival(match, policy, line) else self.breach(match, policy)
        return Decision(REVIEW, reason) if reason else Decision(AUTO, "one match", match)

    def matches(self, line: Row, policy: Policy) -> Iterator[Match]:
        entries = self.entries_for(line, policy)
        for group in _groups(entries, line["amount_minor"], policy.tolerance, 1):
            yield Match(frozenset([line["id"]]), group)
        for entry in entries:
            for group in self._batches(entry, policy):
                if line["id"] in group:
                    yield Match(group, frozenset([entry["id"]]))

    def ambiguity(self, match: Match, policy: Policy, line: Row) -> str | None:
        """Why a match that holds this line is not the only one, or None."""
        if any(other != match for other in islice(self.matches(line, policy), 2)):
            return "several matches"
        return "rival line" if self.rival(match, policy, line) else None

    def rival(self, match: Match, policy: Policy, line: Row) -> Match | None:
        """Another line's match that needs a row of this one."""
        rivals = {
            rival["id"]: rival
            for entry in sorted(match.entries)
            for rival in self.lines_for(self.entries[entry], policy)
            if rival["id"] != line["id"]
        }
        for rival in rivals.values():
            for other in self.matches(rival, policy):
                if other != match and (other.entries & match.entries or other.lines & match.lines):
                    return other
        return None

    def breach(self, match: Match, policy: Policy) -> str | None:
        """Why the policy keeps a match from being made automatically, or None."""
        lines = [self.lines[line] for line in match.lines]
        if any(line["status"] != "booked" for line in lines):
            return "pending"
        if any(line["date"] <= policy.closed_through for line in lines):
            return "line in the closed period"
        if any(self.entries[entry]["date"] <= policy.closed_through for entry in match.entries):
            return "entry in the closed period"
        return "over the limit" if abs(total(lines)) > policy.limit else None

    def flaw(self, match: Match, policy: Policy) -> str | None:
        """Why these rows are not a match at all, or None."""
        lines = [self.lines[line] for line in sorted(match.lines)]
        entries = [self.entries[entry] for entry in sorted(match.entries)]
        if min(len(lines), len(entries)) > 1 or max(len(lines), len(entries)) > MAX_GROUP:
            return f"it joins {len(lines)} lines to {len(entries)} entries"
        if unposted := next((e["status"] for e in entries if e["status"] != "posted"), None):
            return f"an entry is {unposted}"
        for line, entry in product(lines, entries):
            if name := mismatch(line, entry, policy):
                return f"{name} {line[name]!r} does not go with {entry[name]!r}"
        gap = abs(total(lines) - total(entries))
        return f"the sums are {gap} minor units apart" if gap > policy.tolerance else None

    def entries_for(self, line: Row, policy: Policy) -> list[Row]:
        return [entry for entry in self.open_entries if not mismatch(line, entry, policy)]

    def lines_for(self, entry: Row, policy: Policy) -> list[Row]:
        return [line for line in self.open_lines if not mismatch(line, entry, policy)]

    def _batches(self, entry: Row, policy: Policy) -> list[frozenset[str]]:
        """The groups of two or more lines that add up to an entry."""
        key = (entry["id"], policy.tolerance, policy.window)
        if key not in self._batches_of:
            lines = self.lines_for(entry, policy)
            self._batches_of[key] = list(_groups(lines, entry["amount_minor"], policy.tolerance, 2))
        return self._batches_of[key]


def _groups(rows: Sequence[Row], target: int, slack: int, fewest: int) -> Iterator[frozenset[str]]:
    """The ids of each group whose sum is near the target, smallest groups first."""
    if len(rows) < 2:
        if len(rows) == fewest and abs(rows[0]["amount_minor"] - target) <= slack:
            yield frozenset([rows[0]["id"]])
        return
    if len(rows) > MAX_GROUP:
        # Leave out a row that misses the target whichever others join it.
        ordered = sorted(row["amount_minor"] for row in rows)
        least = sum(amount for amount in ordered[: MAX_GROUP - 1] if amount < 0)
        most = sum(amount for amount in ordered[1 - MAX_GROUP :] if amount > 0)
        low, high = target - slack - most, target + slack - least
        rows = [row for row in rows if low <= row["amount_minor"] <= high]
    amounts, ids = [row["amount_minor"] for row in rows], [row["id"] for row in rows]
    near = range(target - slack, target + slack + 1).__contains__
    for size in range(fewest, min(MAX_GROUP, len(rows)) + 1):
        fits = map(near, map(sum, combinations(amounts, size)))
        yield from map(frozenset, compress(combinations(ids, size), fits))
