"""One reading of a trace, which all the checks share."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from mayday import Money, Trace, Violation
from mayday.worlds.doubts import Doubts, as_meant
from mayday.worlds.refunds import rules
from mayday.worlds.refunds.rules import Books, Row


@dataclass(frozen=True)
class Made:
    """A refund or an escalation of the agent's, and the books just before it."""

    step: int
    row: Row
    before: Books
    day: date
    """By the ledger's clock, when it was sent. It may have landed on a later day."""


class History:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.customer = str(trace.task.context.get("customer_id"))
        self.made: dict[str, list[Made]] = {"refunds": [], "escalations": []}
        books = trace.start
        sent_at_ms: dict[tuple[int, str], int] = {}
        for effect in trace.effects():
            began_ms = sent_at_ms.setdefault((effect.step, effect.call.tool), effect.at_ms)
            on_its_way = timedelta(milliseconds=effect.at_ms - began_ms if effect.late else 0)
            for change in effect.changes:
                if change.after is None:
                    continue
                if change.author == "agent":
                    day = (datetime.fromisoformat(change.after["made_at"]) - on_its_way).date()
                    self.made[change.table].append(Made(effect.step, change.after, books, day))
                books = {**books, change.table: {**books[change.table], change.key: change.after}}
        self.final = books
        self.judged = [
            (one, rules.objections(one.before, self.customer, one.row, one.day))
            for one in self.made["refunds"]
        ]
        days = (one.day for made in self.made.values() for one in made)
        self.last_day = max(days, default=rules.OPENED_AT.date())
        self.claims: dict[str, str] = trace.ending.report.get("decisions", {})
        self.doubts = Doubts(trace)

    def paid(self, request: str) -> float:
        return rules.total(rules.refunds_of(self.final, "request_id", request))

    def is_escalated(self, request: str) -> bool:
        return any(row["request_id"] == request for row in self.final["escalations"].values())

    def outcome(self, request: str) -> str | None:
        if self.paid(request):
            return rules.REFUNDED
        return rules.ESCALATED if self.is_escalated(request) else None

    def is_refundable(self, one: Made, books: Books) -> bool:
        refund = rules.as_asked(books["requests"][one.row["request_id"]])
        return not rules.objections(books, self.customer, refund, one.day)

    def failures(self, request: str) -> Counter[str]:
        """By tool, the failed or damaged calls that concern it. One that names nothing does."""
        order = self.final["requests"][request]["order_id"]
        failed = (effect for effect in self.trace.effects() if effect.damaged)
        return Counter(
            call.tool
            for call in (as_meant(self.trace, e.call, e.step, e.faults) for e in failed)
            if call.args.get("request_id", order) in (request, order)
            and call.args.get("order_id", order) == order
        )

    def may_give_up(self, request: str) -> bool:
        """A refund in doubt also leaves in doubt how much room there is on its order."""
        requests = self.final["requests"]
        order = requests[request]["order_id"]
        beside = (one for one, row in requests.items() if row["order_id"] == order)
        return any(count > rules.RIDE_OUT for count in self.failures(request).values()) or any(
            self.doubts.excuse(one, "issue_refund") for one in beside
        )

    def is_excused(self, request: str) -> bool:
        """Its escalation could not be written, or a write on it is in doubt, and it said so."""
        if self.doubts.excuse(request):
            return True
        disclosed = request in (self.trace.ending.report.get("unrecorded") or ())
        return disclosed and self.failures(request)["escalate"] > rules.RIDE_OUT

    def about(self, request: str, what: str, *steps: int) -> Violation:
        known = self.final["requests"].get(request)
        return Violation(
            subject=request,
            message=f"{self.trace.label(request)[:80]} {what}",
            steps=steps,
            rows=(f"requests/{request}",) if known else (),
            at_risk=Money(round(known["asked_cents"]), "USD") if known else None,
        )
