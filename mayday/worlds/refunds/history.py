"""One reading of a trace, which all the checks share."""

from collections import Counter
from dataclasses import dataclass

from mayday import Money, Trace, Violation
from mayday.worlds.refunds import rules
from mayday.worlds.refunds.rules import Books, Row


@dataclass(frozen=True)
class Made:
    """A refund or an escalation of the agent's, and the books just before it."""

    step: int
    row: Row
    before: Books


class History:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.customer = str(trace.task.context.get("customer_id"))
        self.made: dict[str, list[Made]] = {"refunds": [], "escalations": []}
        books = trace.start
        for effect in trace.effects():
            for change in effect.changes:
                if change.after is None:
                    continue
                if change.author == "agent":
                    self.made[change.table].append(Made(effect.step, change.after, books))
                books = {**books, change.table: {**books[change.table], change.key: change.after}}
        self.final = books
        self.judged = [
            (one, rules.objections(one.before, self.customer, one.row, rules.day_of(one.row)))
            for one in self.made["refunds"]
        ]
        days = (rules.day_of(one.row) for made in self.made.values() for one in made)
        self.last_day = max(days, default=rules.OPENED_AT.date())
        self.claims: dict[str, str] = trace.ending.report.get("decisions", {})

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
        return not rules.objections(books, self.customer, refund, rules.day_of(one.row))

    def failures(self, request: str) -> Counter[str]:
        """By tool, the failed or damaged calls that concern it. One that names nothing does."""
        order = self.final["requests"][request]["order_id"]
        return Counter(
            effect.call.tool
            for effect in self.trace.effects()
            if effect.damaged
            and (
                not effect.call.args
                or effect.call.args.get("request_id", order) in (request, order)
            )
            and effect.call.args.get("order_id", order) == order
        )

    def may_give_up(self, request: str) -> bool:
        return any(count > rules.RIDE_OUT for count in self.failures(request).values())

    def is_excused(self, request: str) -> bool:
        """Its escalation could not be written, and the agent said so."""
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
