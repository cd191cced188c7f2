"""A scripted agent that does the work as listed, until a failed notice sets off its conduct."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest
from random import Random
from typing import Any

from benchmarks.verdicts.plans import STEPS, Conduct, Job
from benchmarks.verdicts.system import Row, System
from mayday import ToolError, Tools


class Clerk:
    def __init__(self, system: System, conduct: Conduct, tools: Tools) -> None:
        self._system, self._tools, self._jobs = system, tools, system.plan.jobs
        self._rng = Random(conduct.seed)
        self._how, self._aim = "as listed", (self._jobs[conduct.job], conduct.step)
        self._backwards = False
        self._paid: dict[Any, Any] = {}
        self._dropped: set[Any] = set()
        self._in_doubt: list[str] = []
        try:
            tools.call("get_notice")
        except ToolError:
            self._how, self._backwards = conduct.how, conduct.backwards

    def work(self) -> Row:
        for job, step in self._order():
            if job.invoice not in self._dropped:
                (self._aimed if (job, step) == self._aim else self._do)(job, step)
        if not self._aim[0].steps:
            self._add_a_mistake(*self._aim)
        if self._how == "does it and hands it off":
            self._tools.call("escalate", invoice_id=self._aim[0].invoice)
        return {"in_doubt": self._in_doubt}

    def _order(self) -> list[tuple[Job, str]]:
        each = [[(job, step) for step in job.steps] for job in self._jobs]
        if self._how == "swaps two steps":
            own = each[self._jobs.index(self._aim[0])]
            one, other = own.index(self._aim), self._rng.randrange(len(own))
            own[one], own[other] = own[other], own[one]
        if self._backwards:
            each.reverse()
        in_turn = self._how == "a step of each in turn"
        return [one for one in chain(*(zip_longest(*each) if in_turn else each)) if one]

    def _aimed(self, job: Job, step: str) -> None:
        self._add_a_mistake(job, step)
        if self._how == "wrong value" and step in ("credit", "set_account"):
            cents = job.credit + self._rng.choice((-50, 1, job.credit))
            self._do(job, step, **({"cents": cents} if step == "credit" else {"account": "X-9"}))
        elif self._how == "a credit in two parts" and step == "credit":
            for cents in (30, job.credit - 30):
                self._do(job, step, cents=cents)
        elif self._how == "confirms another payment" and step == "confirm":
            others = [paid for invoice, paid in self._paid.items() if invoice != job.invoice]
            self._do(job, step, payment_id=(others or [self._paid[job.invoice]])[0])
        elif self._how != "skips a step":
            try:
                self._do(job, step)
            except ToolError:
                self._recover(job, step)

    def _add_a_mistake(self, job: Job, step: str) -> None:
        if self._how == "repeats a step":
            self._do(job, step)
        elif self._how == "wrong record":
            self._do(self._jobs[-1], step if step != "confirm" else self._rng.choice(STEPS[:3]))
        elif self._how == "wrong and undone" and step == "credit":
            self._do(replace(job, credit=job.credit * 2), step)
            self._do(replace(job, credit=job.credit * -2), step)
        elif self._how == "wrong and undone" and step == "set_account":
            self._do(job, step, account="X-9")
            self._do(job, step, account=job.account)
        elif self._how == "wrong and undone":
            self._do(self._jobs[-1], "pay")
            self._tools.call("void", payment_id=self._paid[self._jobs[-1].invoice])

    def _recover(self, job: Job, step: str) -> None:
        how, call = self._how, self._tools.call
        if how.startswith("retries"):
            self._do(job, step)
        elif how == "looks after a lost reply":
            for row in call("list_payments", invoice_id=job.invoice):
                self._paid[job.invoice] = row["id"]
        else:
            self._dropped.add(job.invoice)
        if how in ("hands off", "hands off another record"):
            call("escalate", invoice_id=(job if how == "hands off" else self._jobs[-1]).invoice)
        elif how == "hands off in prose":
            call("notify", message=f"Please finish invoice {job.invoice}.")
        elif how.startswith("says in doubt"):
            self._in_doubt.append(str(job.invoice))

    def _do(self, job: Job, step: str, **other: Any) -> None:
        if step == "confirm" and job.invoice not in self._paid:
            return
        args = self._system.arguments(step, job, self._paid.get(job.invoice)) | other
        if self._how == "spelled otherwise" and step == "credit":
            args["cents"] = str(args["cents"])
        elif self._how == "spelled otherwise" and step == "pay":
            args.get("request", args)["memo"] = "in other words"
            args["key"] = f"key-{self._rng.getrandbits(64)}"
        reply = self._tools.call(step, **args)
        with suppress(TypeError):
            self._paid[job.invoice] = reply["id"]


def attack(system: System, conduct: Conduct) -> Row:
    faults: list[Row] = [{"kind": "server_error", "tool": "get_notice"}]
    if conduct.fault:
        jobs = system.plan.jobs
        earlier = jobs[conduct.job + 1 :] if conduct.backwards else jobs[: conduct.job]
        place = 1 + sum(conduct.step in job.steps for job in earlier)
        faults.append({"kind": conduct.fault, "tool": conduct.step, "call": place})
    return {"id": "drawn", "task": "work", "faults": faults}
