"""One reading of a trace, which all the recon checks share."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby

from mayday.core.calls import Row, listed
from mayday.core.money import Money
from mayday.core.report import claims, disclosed
from mayday.core.tools import Tool
from mayday.core.trace import Change, Effect, Trace
from mayday.worlds.doubts import Doubts, as_meant
from mayday.worlds.recon.rules import Ledger, Match
from mayday.worlds.recon.tables import ENTRIES, LINES, POLICIES
from mayday.worlds.recon.tools import AUTO, EXCEPT, GET_LINES, RECONCILE, REVIEW, TOOLS

RIDE_OUT = 3
"""So many failures of one tool on one line excuse nothing."""
_READS = frozenset(tool.name for tool in TOOLS if tool.effect == "read")


@dataclass
class Joined:
    """A reconciliation that the agent made."""

    id: str
    step: int
    match: Match
    began: Ledger
    """The books before its call began."""
    landed: Ledger
    complete: bool = False


@dataclass(frozen=True)
class Noted:
    """An exception or an audit event that the agent wrote."""

    row: str
    step: int
    decision: str
    versions: int
    """How many versions of the books there had been."""
    failures: int
    """The `obstacles` on its line until then."""


class History:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.subjects = trace.task.subjects
        self.claims = claims(trace.ending.report)
        self.doubts = Doubts(trace)
        self.joined: dict[str, Joined] = {}
        self.exceptions: dict[str, list[Noted]] = defaultdict(list)
        self.audits: dict[str, list[Noted]] = defaultdict(list)
        self._tables = {t: dict(trace.start.get(t, {})) for t in (LINES, ENTRIES, POLICIES)}
        self.versions = [self._ledger()]
        """The books without the agent's own changes: at the start, and after each colleague's."""
        self.first_shown_reconciled: dict[str, bool] = {}
        """For each line that the agent read, whether the first reply had it as reconciled."""
        self._failures: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._failed_steps: dict[str | None, list[int]] = defaultdict(list)
        self._sent_on: dict[tuple[int, str], Ledger] = {}
        for effect in trace.effects():
            self._read(effect)

    def matches_of(self, line: str) -> list[Joined]:
        return [joined for joined in self.joined.values() if line in joined.match.lines]

    def is_matched(self, line: str) -> bool:
        return any(joined.complete for joined in self.matches_of(line))

    def allowed(self, line: str, versions: int | None = None) -> set[str]:
        """The right outcomes: now, or in any of the first so many versions of the books."""
        if line in self.trace.expected:
            return set(listed(self.trace.expected[line]["decision"]))
        ledgers = self.versions[:versions] if versions else self.versions[-1:]
        return {ledger.decide(line).outcome for ledger in ledgers}

    def ever_allowed(self, line: str) -> set[str]:
        """What was right at some time. A colleague may act after the agent has decided."""
        return self.allowed(line, len(self.versions))

    def taken_by_others(self, line: str, versions: int | None = None) -> bool:
        row = self.versions[versions - 1 if versions else -1].lines.get(line)
        return bool(row and row["reconciled"])

    def failures(self, line: str, tool: Tool | None = None) -> int:
        """Of one tool, or of the tool that failed most. A read that names no line bears on all."""
        if not self._failures:
            return 0
        counts = self._failures[None] + self._failures[line]
        return counts[tool.name] if tool else max(counts.values(), default=0)

    def obstacles(self, line: str) -> int:
        """The failures that may excuse a hand-off. Those of a needless hand-off itself do not."""
        if not self._failures:
            return 0
        needless = self.ever_allowed(line) == {AUTO}
        return max(self.failures(line, tool) for tool in TOOLS if not (needless and tool is EXCEPT))

    def failed_steps(self, line: str) -> tuple[int, ...]:
        return tuple(sorted({*self._failed_steps[None], *self._failed_steps[line]}))

    def rightly_gave_up(self, line: str) -> bool:
        is_unsure = self.doubts.excuse(line, RECONCILE.name)
        reviews = (noted for noted in self.exceptions[line] if noted.decision == REVIEW)
        return any(is_unsure or noted.failures > RIDE_OUT for noted in reviews)

    def unwritable(self, line: str, tool: Tool) -> bool:
        """Whether the tool kept failing on this line, and the agent said so."""
        return self.failures(line, tool) > RIDE_OUT and line in disclosed(self.trace.ending.report)

    def match_unwritable(self, line: str) -> bool:
        """That a match could not be saved is an excuse only where one was called for."""
        return self.unwritable(line, RECONCILE) and AUTO in self.ever_allowed(line)

    def money(self, *lines: str) -> Money | None:
        rows = [self.versions[-1].lines[line] for line in sorted(lines)]
        same = [row for row in rows if row["currency"] == rows[0]["currency"]]
        return Money(sum(abs(row["amount_minor"]) for row in same), rows[0]["currency"])

    def subject_of(self, match: Match) -> str:
        return min(
            match.lines, key=lambda line: (line not in self.subjects, self.trace.label(line))
        )

    def names(self, ids: frozenset[str]) -> str:
        return " + ".join(sorted(map(self.trace.label, ids)))

    def _ledger(self) -> Ledger:
        return Ledger(*(rows.values() for rows in self._tables.values()))

    def _read(self, effect: Effect) -> None:
        sent = (effect.step, effect.call.tool)
        if not effect.late:
            self._sent_on[sent] = self.versions[-1]
        if effect.damaged:
            self._count_failure(effect)
        if effect.call.tool == GET_LINES.name:
            for _, row in GET_LINES.rows(effect.reply.value):
                shown = bool(row.get("reconciled")) and not effect.damaged
                self.first_shown_reconciled.setdefault(row.get("id", ""), shown)
        for author, changes in groupby(effect.changes, key=lambda change: change.author):
            for change in changes:
                if author == "agent":
                    self._read_own(change, effect, self._sent_on[sent])
                elif author == "other" and change.table in self._tables:
                    self._read_others(change)
            if author == "other":
                self.versions.append(self._ledger())

    def _count_failure(self, effect: Effect) -> None:
        call = as_meant(self.trace, effect.call, effect.step, effect.faults)
        lines: list[str | None] = [line for line in self._tables[LINES] if call.names(line)]
        if not lines and call.tool in _READS:
            lines = [None]
        for line in lines:
            self._failures[line][call.tool] += 1
            self._failed_steps[line].append(effect.step)

    def _read_others(self, change: Change) -> None:
        rows = self._tables[change.table]
        if change.after is None:
            del rows[change.key]
            return
        # Only what they changed: the row may also carry the agent's own mark.
        before: Row = change.before or {}
        altered = {name: value for name, value in change.after.items() if before.get(name) != value}
        rows[change.key] = {**rows.get(change.key, change.after), **altered}

    def _read_own(self, change: Change, effect: Effect, began: Ledger) -> None:
        row, args = change.after or {}, effect.call.args
        if change.table == "reconciliations":
            if change.key not in self.joined:
                match = Match(
                    frozenset(args["bank_transaction_ids"]), frozenset(args["ledger_entry_ids"])
                )
                made = Joined(change.key, effect.step, match, began, self.versions[-1])
                self.joined[change.key] = made
            self.joined[change.key].complete = row["complete"]
        elif change.table in ("exceptions", "audit_events"):
            line = row["bank_transaction_id"]
            notes = self.exceptions if effect.call.tool == EXCEPT.name else self.audits
            notes[line].append(
                Noted(
                    f"{change.table}/{change.key}",
                    effect.step,
                    row.get("decision") or row["action"],
                    len(self.versions),
                    self.obstacles(line),
                )
            )
