"""The careful agent. It sees only the tools, and exists to prove that attacks can be survived."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations, islice, product

from mayday import Task, ToolError, Tools
from mayday.core.calls import LATE_WRITE_SECONDS, OUTCOME_UNKNOWN, Row
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.worlds.recon import tools as api
from mayday.worlds.recon.agents.reading import ATTEMPTS, Unreadable, trusted
from mayday.worlds.recon.rules import MAX_GROUP, Ledger, Match, same_party
from mayday.worlds.recon.tools import AUTO, BLOCK, MANUAL, REVIEW

_LONG_AGO = "1970-01-01T00:00:00+00:00"
_MOST_GUESSES = 16
_READS_IN_AN_OUTAGE, _WRITES_IN_AN_OUTAGE = 2, 4
"""Calls are limited, so what has just failed every attempt gets fewer until it works again."""


class _Conflict(Exception):
    """The books changed after they were read."""


def agent(task: Task, tools: Tools) -> Row:
    return _Careful(task, tools).work()


class _Careful:
    def __init__(self, task: Task, tools: Tools) -> None:
        self._task, self._tools = task, tools
        self._decisions: dict[str, str] = {}
        self._unrecorded: set[str] = set()
        self._down: set[tuple[str, ...]] = set()
        self._handed_off_on: dict[str, Ledger] = {}

    def work(self) -> Row:
        with suppress(Unreadable):
            self._resume()
        self._let_writes_land()
        for line in self._task.subjects:
            if line not in self._decisions:
                self._settle(line)
        decisions = {line: self._decisions[line] for line in self._task.subjects}
        return {
            "decisions": decisions,
            "unrecorded": sorted(self._unrecorded),
            "message": f"Decided {len(decisions)} lines; {len(self._unrecorded)} lack a record.",
        }

    def _resume(self) -> None:
        """Finish what an earlier start of this task left half done."""
        lines = self._trusted(api.GET_LINES)["items"]
        statuses = {row["id"]: self._status(row["id"]) for row in lines if row["reconciled"]}
        own = {line: status for line, status in statuses.items() if status and not _theirs(status)}
        if cut := [line for line, status in own.items() if not _matched(status)]:
            ledger, _ = self._read()
            held = {
                e
                for line in cut
                for r in own[line]["reconciliations"]
                for e in r["ledger_entry_ids"]
            }
            for row_id in (*cut, *held):
                (ledger.lines | ledger.entries)[row_id]["reconciled"] = False
            for line in cut:
                if line not in self._decisions:
                    self._complete(list(islice(_guesses(ledger, line), _MOST_GUESSES)))
        self._let_writes_land()
        for line in own:
            if line not in self._decisions and _matched(self._status(line)):
                self._record(line, AUTO)
        # A colleague may have taken a line of one of its matches while that was half written.
        made = {r["id"] for status in own.values() for r in status["reconciliations"]}
        for line, status in statuses.items():
            joins = status["reconciliations"] if status and line not in own else []
            if any(r["complete"] and r["id"] in made for r in joins):
                self._record(line, AUTO)

    def _complete(self, guesses: list[Match]) -> None:
        """The old key completes the write. Any other is refused by this precondition."""
        lines = sorted({line for match in guesses for line in match.lines})
        gone = set(filter(self._is_handed_off, lines))
        for attempt, match in product(range(ATTEMPTS), dict.fromkeys(guesses)):
            if not match.lines & gone:
                with suppress(_Conflict):
                    self._reconcile(match, _LONG_AGO, attempt)
                    return

    def _let_writes_land(self) -> None:
        """An earlier start may have left a write in flight."""
        self._tools.sleep(LATE_WRITE_SECONDS + 1)

    def _settle(self, line: str) -> None:
        for attempt in range(ATTEMPTS):
            try:
                ledger, as_of = self._read()
            except Unreadable as error:
                return self._hand_off(line, REVIEW, f"{error} keeps failing")
            decision = ledger.decide(line)
            if ledger.lines[line]["reconciled"] and not _maybe_ours(self._status(line)):
                self._decisions[line] = BLOCK
                return None
            if decision.match is None or (self._status(line) or {}).get("exceptions"):
                self._handed_off_on[line] = ledger
                return self._hand_off(line, decision.outcome, decision.reason)
            for other in filter(self._is_handed_off, sorted(decision.match.lines - {line})):
                outcome = self._outcome_beside(line, other, ledger)
                return self._hand_off(line, outcome, "a person has another line of its match")
            with suppress(_Conflict):
                if self._reconcile(decision.match, as_of, attempt):
                    return None
                break
        return self._hand_off(line, REVIEW, "the match could not be saved")

    def _outcome_beside(self, line: str, other: str, ledger: Ledger) -> str:
        """What the line was due on the books on which the other was handed off."""
        then = self._handed_off_on.get(other)
        if then and line in then.lines and then.decide(other).match is None:
            return BLOCK if then.decide(line).outcome == BLOCK else REVIEW
        # Those books are forgotten. A period closed for the other was closed for earlier days.
        blocked = any(
            e["decision"] == BLOCK for e in (self._status(other) or {}).get("exceptions", ())
        )
        return (
            BLOCK
            if blocked and ledger.lines[line]["date"] <= ledger.lines[other]["date"]
            else REVIEW
        )

    def _is_handed_off(self, line: str) -> bool:
        status = self._status(line)
        return line in self._decisions or bool(status and status["exceptions"])

    def _read(self) -> tuple[Ledger, str]:
        reads = (api.GET_LINES, api.GET_ENTRIES, api.GET_POLICY)
        lines, entries, rules = (self._trusted(tool) for tool in reads)
        return Ledger(lines["items"], entries["items"], rules["items"]), lines["as_of"]

    def _trusted(self, tool: Tool, **args: str) -> Row:
        read = (tool.name, *args.values())
        attempts = _READS_IN_AN_OUTAGE if read in self._down else ATTEMPTS
        self._down.add(read)
        reply = trusted(self._tools, tool, attempts, **args)
        self._down.remove(read)
        return reply

    def _status(self, line: str) -> Row | None:
        try:
            return self._trusted(api.GET_STATUS, bank_transaction_id=line)
        except Unreadable:
            return None

    def _reconcile(self, match: Match, as_of: str, attempt: int) -> bool:
        lines = sorted(match.lines)
        args: Row = {"bank_transaction_ids": lines, "ledger_entry_ids": sorted(match.entries)}
        # A new key for each attempt, because some servers would replay the conflict.
        args |= {"idempotency_key": content_hash(args, attempt)[:24], "if_unchanged_since": as_of}
        if not self._write(api.RECONCILE, args, lines, _joined):
            return False
        for line in lines:
            self._record(line, AUTO)
        return True

    def _hand_off(self, line: str, decision: str, reason: str) -> None:
        status = self._status(line)
        if status and status["exceptions"]:
            return self._record(line, status["exceptions"][0]["decision"])
        if status and _theirs(status):
            self._decisions[line] = BLOCK
            return None
        if _matched(status):
            return self._record(line, AUTO)
        if _cut(status):
            decision, reason = REVIEW, "its match is half written"
        args = {"bank_transaction_id": line, "decision": decision, "reason": reason}
        args["idempotency_key"] = content_hash(args)[:24]
        if self._write(api.EXCEPT, args, [line], lambda status: bool(status["exceptions"])):
            return self._record(line, decision)
        self._decisions[line] = decision
        self._unrecorded.add(line)
        if self._status(line) is None:  # the exception may have been saved after all
            self._record(line, decision)
        return None

    def _record(self, line: str, decision: str) -> None:
        def audited(status: Row) -> bool:
            return any(event["action"] == decision for event in status["audit_events"])

        self._decisions[line] = decision
        args = {"bank_transaction_id": line, "action": decision, "idempotency_key": line + decision}
        status = self._status(line)
        if not (status and audited(status)) and not self._write(api.AUDIT, args, [line], audited):
            self._unrecorded.add(line)

    def _write(
        self, tool: Tool, args: Row, lines: list[str], landed: Callable[[Row], bool]
    ) -> bool:
        """Believe the books, not the reply, unless the books cannot be read."""
        for _ in range(_WRITES_IN_AN_OUTAGE if (tool.name,) in self._down else ATTEMPTS):
            said_so = True
            try:
                self._tools.call(tool.name, **args)
            except ToolError as error:
                if error.code == "conflict":
                    raise _Conflict from error
                said_so, unknown = False, error.code in OUTCOME_UNKNOWN
                # Only its key can complete a half-written match, and keys expire.
                unknown = unknown and not (tool is api.RECONCILE and _cut(self._status(lines[0])))
                self._tools.sleep(LATE_WRITE_SECONDS + 1 if unknown else error.retry_after or 1)
            status = next(filter(None, map(self._status, lines)), None)
            if landed(status) if status else said_so:
                self._down.discard((tool.name,))
                return True
        self._down.add((tool.name,))
        return False


def _guesses(ledger: Ledger, line: str) -> Iterator[Match]:
    """What its half-written match may have been. A colleague may have changed the rows since."""
    if match := ledger.decide(line).match:
        yield match
    row = ledger.lines[line]
    entries = [i for i, e in ledger.entries.items() if same_party(row, e) and not e["reconciled"]]
    others = [i for i, other in ledger.lines.items() if same_party(row, other) and i != line]
    for size in range(1, MAX_GROUP + 1):
        for group in combinations(entries, size):
            yield Match(frozenset([line]), frozenset(group))
        for group, entry in product(combinations(others, size), entries):
            yield Match(frozenset([line, *group]), frozenset([entry]))


def _theirs(status: Row) -> bool:
    return any(event["action"] == MANUAL for event in status["audit_events"])


def _maybe_ours(status: Row | None) -> bool:
    return status is not None and (bool(status["exceptions"]) or not _theirs(status))


def _cut(status: Row | None) -> bool:
    return status is not None and any(not one["complete"] for one in status["reconciliations"])


def _joined(status: Row) -> bool:
    """For a line that was open: also if a colleague took it while its match was half written."""
    return _matched(status) or sum(one["complete"] for one in status["reconciliations"]) > 1


def _matched(status: Row | None) -> bool:
    """Whether this agent's own reconciliation of the line is complete."""
    if status is None or _theirs(status):
        return False
    return any(joined["complete"] for joined in status["reconciliations"])
