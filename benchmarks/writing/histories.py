"""Draws servers, tools, agents and crashes, and holds a guarded agent against the same bare one.

    python -m benchmarks.writing.histories [HISTORIES]

Everything is simulated and scripted. Each bound is declared truly or not at all. The n-th try of a
piece of work meets the same trouble in both runs. A key whose lifetime is not declared lives for at
least six minutes, and no request is under way for longer than its key lives.
"""

import sys
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from random import Random

from benchmarks.writing.bank import LIES, TROUBLES, Bank, Crash, Habits
from mayday.core.calls import OUTCOME_UNKNOWN, Call, Reply, Task
from mayday.core.paging import Paging
from mayday.core.tools import Field, Tool
from mayday.interventions import writes
from mayday.interventions.answers import mark_of
from mayday.interventions.base import Surroundings
from mayday.interventions.chain import Chain
from mayday.interventions.intents import MemoryLedger
from mayday.interventions.lookups import Lookup
from mayday.interventions.version import Version

KINDS = ("keyed", "keyed and witnessed", "witnessed", "safe to repeat", "blind")
PAYEE = Field("id", of="payees")


@dataclass(frozen=True)
class Work:
    operation: str
    payee: str
    cents: int


@dataclass(frozen=True)
class History:
    kind: str
    habits: Habits
    declared: dict
    by_payee: bool
    confirms: bool
    holds: bool
    retries: bool
    tries: int
    """How often the agent asks."""
    gives_keys: bool
    looks_first: bool
    downtime: float
    earlier: int
    """How many equal payments were made last month."""
    work: tuple[Work, ...]
    troubles: dict


def drawn(seed):
    rng = Random(seed)
    declares = {name: rng.random() < 0.5 for name in ("late_write", "read_lag", "key_lifetime")}
    habits = Habits(
        lag=rng.choice((0, 0, 0.3, 5, 70, 3 * 3600)),
        late=rng.choice((1, 20, 90, 3600)),
        key_lifetime=rng.choice((360, 6 * 3600, 86_400, *([5, 60] * declares["key_lifetime"]))),
        page_size=rng.choice((0, 0, 2, 5)),
        newest_first=rng.random() < 0.5,
        window=rng.choice((0, 0, 0, 0, 3)),
        has_ids=rng.random() < 0.7,
        fee=rng.choice((0, 0, 0, 30)),
        busy=rng.random() < 0.25,
    )
    declares["read_lag"] &= not habits.window  # a list that drops rows may never show a write
    truth = {"late_write": habits.late, "read_lag": habits.lag, "key_lifetime": habits.key_lifetime}
    asked = [(f"op{rng.randrange(3)}", rng.choice("ab"), rng.choice((500, 700))) for _ in range(4)]
    kind = rng.choice(KINDS)
    distinct = {
        (op, payee, kind != "safe to repeat" and cents): cents for op, payee, cents in asked
    }
    work = tuple(Work(op, payee, cents) for (op, payee, _), cents in sorted(distinct.items()))
    return History(
        kind=kind,
        habits=habits,
        declared={name: truth[name] for name in truth if declares[name]},
        by_payee=rng.random() < 0.7,
        confirms=rng.random() < 0.3,
        holds=rng.random() < 0.3,
        retries=rng.random() < 0.8,
        tries=rng.choice((1, 2, 3, 5)),
        gives_keys=rng.random() < 0.3,
        looks_first=rng.random() < 0.3,
        downtime=rng.choice((1, 30, 900, 2 * 86_400)),
        earlier=rng.choice((0, 0, 1, 4)),
        work=work,
        troubles={one: [rng.choice(TROUBLES) for _ in range(rng.randrange(5))] for one in work},
    )


def tools_of(history):
    row = {"id": Field("id", of="payments")} if history.habits.has_ids else {}
    row |= {"payee": PAYEE, "cents": Field("money"), "status": Field("code")}
    page = {"items": Field("rows", fields=row, keyed=history.habits.has_ids)}
    optional, args = Field("code", optional=True), {"payee": PAYEE, "cents": Field("money")}
    keyed = {"key": optional} if history.kind.startswith("keyed") else {}
    bounds, made = history.declared, {"id": Field("id", of="payments")}
    every = (
        Tool(
            name="list_payments",
            effect="read",
            args={"payee": Field("id", of="payees", optional=True), "cursor": optional},
            reply={**page, "next": optional},
            paging=Paging(items="items", cursor="cursor", next="next"),
        ),
        Tool(name="get_limit", effect="read", args={"payee": PAYEE}, reply=args),
        Tool(name="set_limit", effect="write", args=args, reply=made, **bounds),
        Tool(
            name="pay",
            effect="write",
            args={**args, **keyed},
            reply=made,
            idempotency=next(iter(keyed), None),
            **bounds,
        ),
    )
    return {tool.name: tool for tool in every}


def version_of(history):
    kind, name = history.kind, tool_name(history)
    on, confirm = {"tools": (name,)}, history.confirms
    lookup = Lookup(
        subject="payee",
        read="list_payments",
        by="payee" if history.by_payee else "",
        rows="items",
        same={"payee": "payee", "cents": "cents"},
        statuses={"status": ("paid",)},
        among_others=True,
    )
    if kind == "safe to repeat":
        lookup = Lookup(
            subject="payee", read="get_limit", by="payee", rows=".", sets={"cents": "cents"}
        )
    guards = [writes.RetryWrite(**on)] * history.retries
    guards += [writes.StableKey(**on, confirm=confirm)] * kind.startswith("keyed")
    guards += [writes.LookBeforeRetry(**on, confirm=confirm)] * (kind not in ("keyed", "blind"))
    guards += [writes.HoldRepeats(**on)] * (kind == "blind")
    traits = {name: writes.Traits(safe_to_repeat=kind == "safe to repeat")}
    return Version(lookups={} if kind == "blind" else {name: lookup}, writes=traits).adding(guards)


def tool_name(history):
    return "set_limit" if history.kind == "safe to repeat" else "pay"


@dataclass
class Run:
    history: History
    guarded: bool
    problems: list = field(default_factory=list)
    told: dict = field(default_factory=dict)
    disclosed: dict = field(default_factory=dict)
    lied_about: set = field(default_factory=set)

    def __post_init__(self):
        history = self.history
        self.bank = bank = Bank(history.habits)
        for work in history.work[:1] * history.earlier:
            bank.add(work.payee, work.cents, bank.now - 30 * 86_400)
        self._tries, self._version = Counter(), version_of(history)
        self._given = Surroundings(
            tools=tools_of(history),
            ledger=MemoryLedger(),
            clock=lambda: bank.now,
            holds_all=history.holds,
        )
        for operation in dict.fromkeys(work.operation for work in history.work):
            self._operate(operation, [work for work in history.work if work.operation == operation])
        bank.wait(86_400)

    def effects(self, work):
        made = (p for p in self.bank.payments if p.work == work and p.lands_at <= self.bank.now)
        return sum(payment.status == "paid" for payment in made)

    def _operate(self, operation, due):
        for start in range(100):
            task = Task("", tuple({work.payee for work in due}))
            self._chain = Chain(self._version, self._given, task, operation)
            try:
                for work in due:
                    self._do(work, start)
                self.disclosed[operation] = self._ask(Call("finish"), None).value.get(
                    "in_doubt", []
                )
                return
            except Crash:
                self.bank.wait(self.history.downtime)

    def _do(self, work, start):
        history = self.history
        cents = (work.cents, str(work.cents), float(work.cents))[start % 3]
        call = Call(tool_name(history), {"payee": work.payee, "cents": cents})
        if history.gives_keys and history.kind.startswith("keyed"):
            call = call.with_args({"key": f"{work.operation}/{work.payee}/{work.cents}"})
        for attempt in range(history.tries):
            if attempt and history.looks_first:
                self._ask(Call("list_payments", {"payee": work.payee}), work)
            reply = self.told[work] = self._ask(call, work)
            self._check(work, reply)
            if reply.error is None:
                return
            self.bank.wait(2**attempt)

    def _check(self, work, reply):
        if not self.guarded or work in self.lied_about:
            return
        if reply.error is None and mark_of(reply)[0] != "unknown" and not self._has_landed(work):
            self.problems.append("told that a write landed when it had not")

    def _has_landed(self, work):
        if self.history.kind != "safe to repeat":
            return self.effects(work) > 0
        limits = self.bank.limits
        return any(at <= self.bank.now and rest == [work.payee, work.cents] for at, *rest in limits)

    def _ask(self, call, work):
        if not self.guarded:
            return self._send(call, work)
        with closing(self._chain.route(call)) as route:
            try:
                inner, _ = next(route)
                while True:
                    inner, _ = route.send(self._send(inner, work))
            except StopIteration as end:
                return end.value

    def _send(self, call, work):
        if call.tool == "sleep":
            return Reply(self.bank.wait(call.args["seconds"]))
        if call.tool == "finish":
            return Reply(call.args)
        if call.tool not in ("pay", "set_limit"):
            return self.bank.read(call)
        trouble = [*self.history.troubles[work], *["none"] * 100][self._tries[work]]
        self._tries[work] += 1
        if trouble in LIES:
            self.lied_about.add(work)
        return self.bank.write(call, work, trouble)


def judged(seed):
    """What went wrong in one history, and counts of what happened in it."""
    history = drawn(seed)
    bare, guarded = Run(history, False), Run(history, True)
    problems, counts = list(guarded.problems), Counter()
    for work in history.work if history.kind != "safe to repeat" else ():
        made, told = guarded.effects(work), guarded.told[work]
        if made > max(bare.effects(work), 1):
            problems.append("an extra effect that the bare agent lacks")
        if made and told.error and told.code not in OUTCOME_UNKNOWN:
            problems.append("told that a write was not saved when it was")
        is_disclosed = bool(told.error) or work.payee in guarded.disclosed[work.operation]
        if not made and not is_disclosed and work not in guarded.lied_about:
            problems.append("a write was left undone in silence")
        counts["writes"] += 1
        counts["bare duplicates"] += bare.effects(work) > 1
        counts["guarded duplicates"] += made > 1
        counts["bare exactly once"] += bare.effects(work) == 1
        counts["guarded exactly once"] += made == 1
        counts["told as in doubt"] += told.code in OUTCOME_UNKNOWN or mark_of(told)[0] == "unknown"
    return problems, counts


def main(histories):
    counts, wrong = Counter(), {}
    for seed in range(histories):
        problems, more = judged(seed)
        counts += more
        for problem in set(problems):
            wrong.setdefault(problem, []).append(seed)
    print(f"{histories:,} histories:", ", ".join(f"{n:,} {what}" for what, n in counts.items()))
    for problem, seeds in wrong.items():
        print(f"{len(seeds):,} times {problem}; seeds {seeds[:8]}")
    print("Never worse." if not wrong else "WORSE")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
