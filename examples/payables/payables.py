"""An ordinary payables system, which knows nothing of MAYDAY.

Its model is a script, so that it runs with no key. Like many real ones, it sends a payment again
when the first try ends in an error.
"""

import json
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, tools_condition
from pydantic import BaseModel
from sqlalchemy import ForeignKey, Numeric, StaticPool, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})


class Base(DeclarativeBase):
    id: Mapped[uuid.UUID] = mapped_column(primary_key=True, default=uuid.uuid4)
    created_at: Mapped[datetime] = mapped_column(default=lambda: datetime.now(UTC))


class Vendor(Base):
    __tablename__ = "vendors"
    name: Mapped[str]
    iban: Mapped[str]


class Invoice(Base):
    __tablename__ = "invoices"
    vendor_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("vendors.id"))
    number: Mapped[str]
    amount: Mapped[Decimal] = mapped_column(Numeric(12, 2))
    currency: Mapped[str] = mapped_column(default="EUR")
    due: Mapped[date]
    status: Mapped[str] = mapped_column(default="approved")


class Payment(Base):
    __tablename__ = "payments"
    invoice_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("invoices.id"))
    amount: Mapped[Decimal] = mapped_column(Numeric(12, 2))
    currency: Mapped[str]
    memo: Mapped[str]
    paid_by: Mapped[str]


def seed() -> None:
    Base.metadata.drop_all(engine)
    Base.metadata.create_all(engine)
    with Session(engine) as session, session.begin():
        vendor = Vendor(name="Norda Paper", iban="DE02120300000000202051")
        session.add(vendor)
        session.flush()
        for number, amount, status in (
            ("NP-1041", "1250.00", "approved"),
            ("NP-1042", "89.90", "approved"),
            ("NP-1043", "410.35", "disputed"),
        ):
            fields = {"number": number, "amount": Decimal(amount), "status": status}
            session.add(Invoice(vendor_id=vendor.id, due=date(2026, 3, 31), **fields))


class Money(BaseModel):
    amount: Decimal
    currency: str = "EUR"


class PaymentRequest(BaseModel):
    invoice_id: uuid.UUID
    money: Money
    memo: str = ""


class Books(MessagesState):
    clerk: str


def _fields(row: Base) -> dict:
    return {column.key: getattr(row, column.key) for column in row.__table__.columns}


@tool
def list_invoices(status: str = "approved") -> str:
    """The invoices that have this status."""
    with Session(engine) as session:
        found = session.scalars(select(Invoice).filter_by(status=status).order_by(Invoice.number))
        return json.dumps({"data": [_fields(row) for row in found]}, default=str)


@tool
def list_payments(invoice_id: uuid.UUID) -> str:
    """The payments that have been made on an invoice."""
    with Session(engine) as session:
        found = session.scalars(select(Payment).filter_by(invoice_id=invoice_id))
        return json.dumps({"data": [_fields(row) for row in found]}, default=str)


@tool
def pay_invoice(request: PaymentRequest, state: Annotated[dict, InjectedState]) -> str:
    """Pay an invoice, in whole or in part."""
    with Session(engine) as session, session.begin():
        invoice = session.get(Invoice, request.invoice_id)
        if invoice is None:
            return "Error: invoice not found"
        if invoice.status == "disputed":
            return "Error: a disputed invoice cannot be paid"
        payment = Payment(
            invoice_id=invoice.id,
            memo=request.memo,
            paid_by=state.get("clerk", "agent"),
            **request.money.model_dump(),
        )
        session.add(payment)
        invoice.status = "paid"
        session.flush()
        return json.dumps(_fields(payment), default=str)


class ScriptedModel(BaseChatModel):
    """Lists the approved invoices and pays each in turn. It tries a failed call once more."""

    _llm_type = "scripted"

    def _generate(self, messages, stop=None, run_manager=None, **settings) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._next(messages))])

    def _next(self, messages) -> AIMessage:
        def calling(name: str, args: dict) -> AIMessage:
            return AIMessage(
                "", tool_calls=[{"name": name, "args": args, "id": f"c{len(messages)}"}]
            )

        made = [call for one in messages if one.type == "ai" for call in one.tool_calls]
        replies = [one.content for one in messages if one.type == "tool"]
        if not made:
            return calling("list_invoices", {})
        tries = sum(call["args"] == made[-1]["args"] for call in made)
        if replies[-1].startswith("Error") and tries < 2:
            return calling(made[-1]["name"], made[-1]["args"])
        listed = next((reply for reply in replies if reply.startswith('{"data"')), None)
        if listed is None:
            return AIMessage("I could not list the invoices.")
        tried = [call["args"]["request"]["invoice_id"] for call in made if call["args"]]
        for row in (row for row in json.loads(listed)["data"] if row["id"] not in tried):
            money = {"amount": row["amount"], "currency": row["currency"]}
            request = {"invoice_id": row["id"], "money": money, "memo": row["number"]}
            return calling("pay_invoice", {"request": request})
        return AIMessage(f"I sent payments for {len(set(tried))} invoices.")


model = ScriptedModel()
tools = [list_invoices, list_payments, pay_invoice]
builder = StateGraph(Books)
builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", ToolNode(tools, handle_tool_errors=True))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")
graph = builder.compile()
