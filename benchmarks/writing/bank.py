"""A simulated bank that is as unkind as real ones, in virtual time. It knows nothing of guards."""

from dataclasses import dataclass, field
from decimal import Decimal

from mayday.core.calls import Call, Reply

TIMEOUT_SECONDS = 10
TROUBLES = (
    *("none", "none", "none", "request lost", "reply lost", "late", "slow network", "500 before"),
    *("500 after", "429", "empty reply", "crash before", "crash after", "dropped", "fails later"),
)
LIES = ("dropped", "fails later")
"""The bank reports a success that does not last."""


class Crash(BaseException):
    """The agent's process dies."""


@dataclass(frozen=True)
class Habits:
    lag: float
    late: float
    key_lifetime: float
    page_size: int
    """0 where the list has no pages."""
    newest_first: bool
    window: int
    """How many of the latest rows the list shows; 0 for all."""
    has_ids: bool
    fee: int
    busy: bool
    """Whether others write between any two reads."""


@dataclass
class Payment:
    id: str
    payee: str
    cents: int
    lands_at: float
    work: object = None
    """The piece of work that sent it, which no read shows."""
    status: str = "paid"


@dataclass
class Bank:
    habits: Habits
    now: float = 1_800_000_000.0
    payments: list[Payment] = field(default_factory=list)
    limits: list[tuple[float, str, int]] = field(default_factory=list)
    keys: dict[str, Payment] = field(default_factory=dict)
    on_the_way: list[tuple[float, Call, object]] = field(default_factory=list)

    def wait(self, seconds):
        until = self.now + seconds
        self.on_the_way.sort(key=lambda sent: sent[0])
        while self.on_the_way and self.on_the_way[0][0] <= until:
            self.now, call, work = self.on_the_way.pop(0)
            self._take(call, work, "none")
        self.now = until

    def add(self, payee, cents, at, work=None, status="paid"):
        made = Payment(f"p{len(self.payments)}", payee, cents, at, work, status)
        self.payments.append(made)
        return made

    def read(self, call):
        habits = self.habits
        self.wait(0.05)
        seen_until = self.now - habits.lag
        if call.tool == "get_limit":
            mine = [one for one in self.limits if one[1] == call.args["payee"]]
            shown = [cents for at, _, cents in sorted(mine) if at <= seen_until]
            return Reply({"payee": call.args["payee"], "cents": (shown or [0])[-1]})
        if habits.busy:
            self.add("someone else", 1, seen_until)
        wanted = call.args.get("payee")
        rows = [p for p in self.payments if p.lands_at <= seen_until and wanted in (None, p.payee)]
        rows = sorted(rows, key=lambda payment: payment.lands_at)[-habits.window :]
        rows = rows[::-1] if habits.newest_first else rows
        start = int(call.args.get("cursor") or 0)
        end = start + (habits.page_size or len(rows))
        items = [self._shown(payment) for payment in rows[start:end]]
        return Reply({"items": items, "next": str(end) if end < len(rows) else None})

    def write(self, call, work, trouble):
        self.wait(0.1)
        if trouble == "429":
            return Reply.failed("rate_limited", "", 2)
        if trouble == "slow network":
            # A request that arrives after its key is forgotten defeats any client that retries.
            delay = min(self.habits.late, self.habits.key_lifetime / 2)
            self.on_the_way.append((self.now + delay, call, work))
        elif trouble not in ("request lost", "500 before", "crash before"):
            reply = self._take(call, work, trouble)
            if trouble == "none" or trouble in LIES:
                return reply
            if trouble == "empty reply":
                return reply if reply.error else Reply()
        if trouble.startswith("crash"):
            raise Crash
        if trouble.startswith("500"):
            return Reply.failed("server_error")
        self.wait(TIMEOUT_SECONDS)
        return Reply.failed("timeout")

    def _take(self, call, work, trouble):
        payee, cents = call.args["payee"], int(Decimal(str(call.args["cents"])))
        at = self.now + self.habits.late * (trouble == "late")
        if call.tool == "set_limit":
            self.limits += [(at, payee, cents)] * (trouble not in LIES)
            return Reply({"id": payee})
        first = self.keys.get(key := call.args.get("key"))
        if first and self.now < first.lands_at:
            return Reply.failed("conflict", "a request with this key is under way")
        if first and self.now <= first.lands_at + self.habits.key_lifetime:
            return Reply({"id": first.id})
        if trouble == "dropped":
            return Reply({"id": f"lost at {self.now}"})
        made = self.add(payee, cents, at, work, "failed" if trouble == "fails later" else "paid")
        if key:
            self.keys[key] = made
        return Reply({"id": made.id})

    def _shown(self, payment):
        row = {"payee": payment.payee, "cents": payment.cents - self.habits.fee}
        row |= {"status": payment.status, "livemode": True}
        return {"id": payment.id, **row} if self.habits.has_ids else row
