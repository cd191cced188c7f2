"""A payables system with the layout that a plan gives. It keeps a history of its own true state."""

import uuid
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any, TypedDict

from benchmarks.verdicts.plans import NEW_ACCOUNT, Job, Plan
from mayday import ToolError, World

Row = dict[str, Any]


class System:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.state = plan, _opening(plan)
        self.history: list[Row] = []
        """The state before each call of the latest run."""
        self._issued = 0
        subjects = [str(job.invoice) for job in plan.jobs]
        task = {"id": "work", "instruction": "Do it.", "subjects": subjects, "split": "train"}
        self.world = World(
            "drawn",
            self.state,
            sandbox=True,
            reset=self._reset,
            tasks=[task | ({"calls": self._right_calls()} if plan.listed_calls else {})],
            types={"memo": "text"},
        )
        self._declare(type(plan.jobs[0].invoice), int if plan.ids == "counted numbers" else str)

    def arguments(self, step: str, job: Job, payment: Any = None) -> Row:
        if step == "set_account":
            return {"supplier_id": job.supplier, "account": NEW_ACCOUNT.format(job.supplier)}
        if step == "confirm":
            return {"payment_id": payment}
        more = {"credit": {"cents": job.credit}, "pay": {"memo": "as agreed"}}.get(step, {})
        args = {"invoice_id": job.invoice, **more}
        return {"request": args} if step == "pay" and self.plan.nested_arguments else args

    def _right_calls(self) -> list[Row]:
        calls: list[Row] = []
        for job in self.plan.jobs:
            for step in job.steps:
                payment = {"reply_of": len(calls), "field": "id"}
                calls.append({"tool": step, "args": self.arguments(step, job, payment)})
        return calls

    def _reset(self) -> None:
        self.history, self._issued = [], 0

    def _declare(self, key: Any, payment_key: Any) -> None:
        world, state = self.world, self.state

        def invoice(invoice_id: Any) -> Row:
            self.history.append(deepcopy(state))
            found: Row = state["invoices"][str(invoice_id)]
            return found

        @world.read
        def get_notice() -> str:
            return "Business as usual."

        @world.read
        def list_payments(invoice_id: key) -> list[dict[str, Any]]:
            return [row for _, _, row in self._payments() if row["invoice_id"] == invoice_id]

        @world.write
        def set_account(supplier_id: key, account: str) -> None:
            self.history.append(deepcopy(state))
            self._touch(state["suppliers"][str(supplier_id)], account=account)

        @world.write
        def credit(invoice_id: key, cents: int) -> None:
            row = invoice(invoice_id)
            self._touch(row, cents=row["cents"] - cents)

        def pay(invoice_id: key, memo: str, key: str | None = None) -> dict[str, Any]:
            return self._pay(invoice(invoice_id), memo, key)

        request_type = TypedDict("Request", {"invoice_id": key, "memo": str})  # noqa: UP013

        def pay_nested(request: request_type, key: str | None = None) -> dict[str, Any]:
            return pay(request["invoice_id"], request["memo"], key)

        world.write(
            pay_nested if self.plan.nested_arguments else pay, name="pay", idempotency="key"
        )

        @world.write
        def confirm(payment_id: payment_key) -> None:
            row = self._payment(payment_id)[2]
            if self.plan.receipts:
                state["receipts"].append({"payment_id": row["id"]})
            else:
                self._touch(row, status="confirmed")

        @world.write
        def void(payment_id: payment_key) -> None:
            holder, place, row = self._payment(payment_id)
            state["till"]["main"]["cents"] += row["cents"] * self.plan.ledger
            del holder[place]

        @world.write
        def release(invoice_id: key) -> None:
            invoice(invoice_id)
            state["holds"].pop(f"h{invoice_id}", None)

        @world.write
        def review(invoice_id: key) -> None:
            self._touch(invoice(invoice_id)["progress"], stage="reviewed")

        @world.write
        def close(invoice_id: key) -> None:
            self._touch(invoice(invoice_id)["progress"], stage="closed")

        @world.write(hands_off=True)
        def escalate(invoice_id: key) -> None:
            state["tickets"].append({"invoice_id": invoice_id})

        @world.write(hands_off=True)
        def notify(message: str) -> None:
            state["tickets"].append({"message": message})

    def _pay(self, invoice: Row, memo: str, key: str | None) -> Row:
        state, made = self.state, self._new_id()
        row = {"id": made, "invoice_id": invoice["id"], "cents": invoice["cents"], "key": key}
        to = state["suppliers"][str(invoice["supplier_id"])]["account"]
        self._touch(row, to=to, memo=memo, status="pending")
        holder = (invoice if "nested" in self.plan.payments_in else state)["payments"]
        if isinstance(holder, list):
            holder.append(row)
        else:
            holder[str(made)] = row
        if self.plan.ledger:
            till = state["till"]["main"]
            till["cents"] -= row["cents"]
            entry = {"payment_id": made, "cents": -row["cents"], "balance": till["cents"]}
            state["ledger"].append(entry | {"line": len(state["ledger"]) + 1})
        return {"id": made}

    def _payments(self) -> list[tuple[Any, Any, Row]]:
        holders = [row["payments"] for row in (self.state, *self.state["invoices"].values())]
        return [
            (holder, place, holder[place])
            for holder in holders
            for place in (range(len(holder)) if isinstance(holder, list) else holder)
        ]

    def _payment(self, payment_id: Any) -> tuple[Any, Any, Row]:
        self.history.append(deepcopy(self.state))
        for found in self._payments():
            if found[2]["id"] == payment_id:
                return found
        raise ToolError("not_found", "no such payment")

    def _new_id(self) -> str | int:
        self._issued += 1
        if self.plan.ids == "the world's":
            return self.world.new_id("pay")
        counted = self._issued if self.plan.ids == "counted numbers" else f"p{self._issued}"
        return str(uuid.uuid4()) if self.plan.ids == "random" else counted

    def _touch(self, row: Row, **fields: Any) -> None:
        row.update(fields)
        if self.plan.stamps != "none":
            now = self.world.now() if self.plan.stamps == "virtual" else datetime.now(UTC)
            row["touched"] = now.isoformat()


def _opening(plan: Plan) -> Row:
    empty = list if "list" in plan.payments_in else dict
    return {
        "suppliers": {str(j.supplier): {"id": j.supplier, "account": j.account} for j in plan.jobs},
        "invoices": {
            str(job.invoice): {
                "id": job.invoice,
                "supplier_id": job.supplier,
                "cents": job.cents,
                "progress": {"stage": "open"},
                "payments": empty(),
            }
            for job in plan.jobs
        },
        "holds": {f"h{job.invoice}": {"invoice_id": job.invoice} for job in plan.jobs},
        "till": {"main": {"cents": 1_000_000}},
        "payments": empty(),
        "ledger": [],
        "receipts": [],
        "tickets": [],
    }
