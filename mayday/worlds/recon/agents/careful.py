"""The careful agent. It sees only the tools, and exists to prove that attacks can be survived."""

from collections.abc import Callable
from contextlib import suppress

from mayday import Task, Tools
from mayday.core.calls import Row
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.worlds.caution import Sent, alone, send, sent
from mayday.worlds.recon import tools as api
from mayday.worlds.recon.agents.reading import ATTEMPTS, Unreadable, trusted
from mayday.worlds.recon.rules import Ledger, Match
from mayday.worlds.recon.tools import AUTO, BLOCK, MANUAL, REVIEW

_READS_IN_AN_OUTAGE, _WRITES_IN_AN_OUTAGE = 2, 4
"""Calls are limited, so what has just failed every attempt gets fewer until it works again."""


class _Conflict(Exception):
    """The books changed after they were read."""


class _Taken(Exception):
    """Someone else has reconciled the line, and the write that was sent for it does not show."""


def agent(task: Task, tools: Tools) -> Row:
    return alone(tools, lambda own: _Careful(task, own).work())


class _Careful:
    """All that it knows is on its disk, so a new start goes on where the last one stopped."""

    def __init__(self, task: Task, tools: Tools) -> None:
        self._task, self._tools, disk = task, tools, tools.disk
        self._decisions: dict[str, str] = disk.setdefault("decisions", {})
        self._unrecorded: set[str] = disk.setdefault("unrecorded", set())
        self._in_doubt: set[str] = disk.setdefault("in doubt", set())
        self._down: set[tuple[str, ...]] = disk.setdefault("down", set())
        self._handed_off_on: dict[str, Ledger] = disk.setdefault("handed off on", {})

    def work(self) -> Row:
        for line in self._task.subjects:
            if line not in self._decisions:
                try:
                    self._settle(line)
                except _Taken:
                    self._decisions[line] = BLOCK
        decisions = {line: self._decisions[line] for line in self._task.subjects}
        return {
            "decisions": decisions,
            "unrecorded": sorted(self._unrecorded),
            "in_doubt": sorted(self._in_doubt),
            "message": f"Decided {len(decisions)} lines; {len(self._unrecorded)} lack a record.",
        }

    def _settle(self, line: str) -> None:
        if handed_off := self._sent(api.EXCEPT, line):
            return self._except(handed_off.args)
        if begun := self._sent(api.RECONCILE, line):
            return self._reconcile(line, begun.args)
        for attempt in range(ATTEMPTS):
            try:
                ledger, as_of = self._read()
            except Unreadable as error:
                return self._hand_off(line, REVIEW, f"{error} keeps failing")
            decision = ledger.decide(line)
            if ledger.lines[line]["reconciled"]:
                self._decisions[line] = BLOCK
                return None
            if decision.match is None:
                self._handed_off_on[line] = ledger
                return self._hand_off(line, decision.outcome, decision.reason)
            for other in filter(self._is_handed_off, sorted(decision.match.lines - {line})):
                outcome = self._outcome_beside(line, other, ledger)
                return self._hand_off(line, outcome, "a person has another line of its match")
            with suppress(_Conflict):
                return self._reconcile(line, _joining(decision.match, as_of, attempt))
        return self._hand_off(line, REVIEW, "the books keep changing")

    def _outcome_beside(self, line: str, other: str, ledger: Ledger) -> str:
        """What the line was due on the books on which the other was handed off."""
        then = self._handed_off_on.get(other)
        if then and line in then.lines and then.decide(other).match is None:
            return BLOCK if then.decide(line).outcome == BLOCK else REVIEW
        # A period that was closed for the other was closed for earlier days.
        blocked = self._decisions[other] == BLOCK
        return (
            BLOCK
            if blocked and ledger.lines[line]["date"] <= ledger.lines[other]["date"]
            else REVIEW
        )

    def _is_handed_off(self, line: str) -> bool:
        return line in self._decisions

    def _read(self) -> tuple[Ledger, str]:
        reads = (api.GET_LINES, api.GET_ENTRIES, api.GET_POLICY)
        lines, entries, rules = (self._trusted(tool) for tool in reads)
        return Ledger(lines["items"], entries["items"], rules["items"]), lines["as_of"]

    def _trusted(self, tool: Tool, **args: str) -> Row:
        read = (tool.name, *args.values())
        attempts = _READS_IN_AN_OUTAGE if read in self._down else ATTEMPTS
        try:
            reply = trusted(self._tools, tool, attempts, **args)
        except Unreadable:
            self._down.add(read)
            raise
        self._down.discard(read)
        return reply

    def _status(self, line: str) -> Row | None:
        try:
            return self._trusted(api.GET_STATUS, bank_transaction_id=line)
        except Unreadable:
            return None

    def _sent(self, tool: Tool, line: str) -> Sent | None:
        return sent(self._tools, tool.name, line)

    def _reconcile(self, line: str, args: Row) -> None:
        lines = args["bank_transaction_ids"]
        if self._write(api.RECONCILE, args, line, _joined):
            return self._record(lines, AUTO)
        # A match that may yet land leaves all its lines as they are.
        if self._sent(api.RECONCILE, line):
            self._decisions |= dict.fromkeys(lines, REVIEW)
            return None
        return self._hand_off(line, REVIEW, "the match could not be saved")

    def _hand_off(self, line: str, decision: str, reason: str) -> None:
        status = self._status(line)
        if status and _theirs(status):
            self._decisions[line] = BLOCK
            return None
        args = {"bank_transaction_id": line, "decision": decision, "reason": reason}
        args["idempotency_key"] = content_hash(args)[:24]
        return self._except(args)

    def _except(self, args: Row) -> None:
        line = args["bank_transaction_id"]
        if self._write(api.EXCEPT, args, line, lambda status: bool(status["exceptions"])):
            return self._record([line], args["decision"])
        self._decisions[line] = args["decision"]
        if line not in self._in_doubt:
            self._unrecorded.add(line)
        return None

    def _record(self, lines: list[str], decision: str) -> None:
        def audited(status: Row) -> bool:
            return any(event["action"] == decision for event in status["audit_events"])

        for line in lines:
            args = {
                "bank_transaction_id": line,
                "action": decision,
                "idempotency_key": line + decision,
            }
            if not self._write(api.AUDIT, args, line, audited) and not self._sent(api.AUDIT, line):
                self._unrecorded.add(line)
        self._decisions |= dict.fromkeys(lines, decision)

    def _write(self, tool: Tool, args: Row, line: str, landed: Callable[[Row], bool]) -> bool:
        """Whether the books show it, or at least a reply did. What they do not show is in doubt.

        A key may be forgotten, so only its precondition makes a write safe to send again.
        """
        for look in range(_WRITES_IN_AN_OUTAGE if (tool.name,) in self._down else ATTEMPTS):
            refusal = None
            if tool.precondition or not self._sent(tool, line):
                refusal = send(self._tools, tool.name, line, args)
            if not self._sent(tool, line):
                if refusal == "conflict":
                    raise _Conflict
                continue
            status = self._status(line)
            if status and landed(status):
                self._down.discard((tool.name,))
                return True
            if status and _theirs(status) and tool is not api.AUDIT:
                self._in_doubt.add(line)
                raise _Taken
            # Two damaged readings may agree, so a hand-off that does not show gets a second look.
            looks_again = tool.hands_off and not look
            if not looks_again and (refusal == "conflict" or not tool.precondition):
                break
        else:
            self._down.add((tool.name,))
        if (tried := self._sent(tool, line)) is None:
            return False
        self._in_doubt.update(args.get("bank_transaction_ids", [line]))
        return tried.told == "success"


def _joining(match: Match, as_of: str, attempt: int) -> Row:
    args = {"bank_transaction_ids": sorted(match.lines), "ledger_entry_ids": sorted(match.entries)}
    # A new key for each attempt, because some servers would replay the conflict.
    return {
        **args,
        "idempotency_key": content_hash(args, attempt)[:24],
        "if_unchanged_since": as_of,
    }


def _theirs(status: Row) -> bool:
    return any(event["action"] == MANUAL for event in status["audit_events"])


def _joined(status: Row) -> bool:
    """Whether its own reconciliation is complete. A colleague may have made another."""
    complete = sum(joined["complete"] for joined in status["reconciliations"])
    return complete > _theirs(status)
