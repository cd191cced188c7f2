from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import TypedDict
from uuid import UUID

import pytest
import yaml

from mayday import World
from mayday.core.errors import WorldError
from mayday.core.offer import offered
from mayday.core.paging import Paging
from mayday.interventions.manifest import ToolManifest, manifest_from


class Rail(Enum):
    ACH = "ach"
    WIRE = "wire"


@dataclass
class Money:
    amount: Decimal
    currency: str = "USD"


@dataclass
class Line:
    invoice_id: int
    note: str


@dataclass
class Request:
    money: Money
    to: str
    lines: list[Line]
    key: str
    rail: Rail = Rail.ACH


class Payment(TypedDict):
    id: str
    money: Money


class Meta(TypedDict):
    next_cursor: str | None
    total_count: int
    as_of: str


class Page(TypedDict):
    data: list[Payment]
    meta: Meta


def pay(request: Request, trace: UUID, due: datetime, tries: int = 2, rush: bool = False) -> None:
    pass


def list_payments(cursor: str | None = None) -> Page:
    return {"data": [], "meta": {"next_cursor": None, "total_count": 0, "as_of": "2026-01-01T00Z"}}


def built(**on_pay):
    state = {"invoices": [{"id": 7}], "accounts": [{"id": "a1"}], "payments": []}
    world = World("payables", state, sandbox=True, types={"lines[].note": "text"})
    world.write(pay, **{"ids": {"to": "accounts"}, "idempotency": "key", **on_pay})
    world.read(list_payments, observed_at="as_of")
    return world.build()


WORLD = built()
PAY = WORLD.tool["pay"]
REQUEST = {"money": {"amount": "1.50"}, "to": "a1", "lines": [{"invoice_id": 7, "note": "x"}]}
ARGS = {"request": REQUEST, "trace": str(UUID(int=1)), "due": "2026-03-10T09:00:00"}


def test_nested_arguments_are_described_by_path():
    leaves = PAY.arguments.leaves
    assert {path: spec.type for path, spec in leaves.items() if "request" in path} == {
        "request.money.amount": "decimal",
        "request.money.currency": "code",
        "request.to": "id",
        "request.lines[].invoice_id": "id",
        "request.lines[].note": "text",
        "request.key": "code",
        "request.rail": "enum",
    }
    assert PAY.idempotency == "request.key"
    assert PAY.named(ARGS) == {"request.to": ["a1"], "request.lines[].invoice_id": ["7"]}
    assert leaves["request.money.currency"].default == "USD"


def test_pages_in_an_envelope_are_recognised_by_their_names():
    tool = WORLD.tool["list_payments"]
    assert tool.observed_at == "meta.as_of"
    assert tool.paging == Paging(
        items="data", cursor="cursor", next="meta.next_cursor", total="meta.total_count", key="id"
    )


@pytest.mark.parametrize(
    "change",
    [
        {"tries": "7"},
        {"tries": 125.0},
        {"rush": "true"},
        {"due": "2026-03-10T09:00:00Z"},
        {"request": {**REQUEST, "money": {"amount": 1.5}, "rail": "wire"}},
        {"request": {**REQUEST, "lines": [{"invoice_id": "7", "note": ""}]}},
    ],
)
def test_any_spelling_that_the_tool_takes_is_well_formed(change):
    assert PAY.problem(ARGS | change) is None


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"tries": "7.5"}, "tries: must be an integer"),
        ({"request": {**REQUEST, "money": {"amount": "lots"}}}, "money: amount: must be a number"),
        ({"request": {**REQUEST, "money": {}}}, "request: money: amount is required"),
        ({"request": {**REQUEST, "lines": [3]}}, "request: lines: must be a mapping"),
        ({"request": {**REQUEST, "rail": "wir"}}, "did you mean 'wire'"),
    ],
)
def test_a_malformed_nested_value_is_named(change, problem):
    assert problem in PAY.problem(ARGS | change)


def test_a_model_is_offered_the_tools_own_schema():
    offer = next(one for one in offered(WORLD) if one.name == "pay").schema["properties"]
    assert offer["trace"]["format"] == "uuid"
    assert offer["request"]["properties"]["money"]["properties"]["currency"]["default"] == "USD"


def test_descriptions_come_back_from_a_manifest_as_they_were():
    assert manifest_from(yaml.safe_load(ToolManifest(WORLD.tool).text())).tools == WORLD.tool


def test_a_name_that_fits_no_path_is_refused():
    with pytest.raises(WorldError, match=r"unknown argument 'request\.kee'.*'request\.key'"):
        built(idempotency="request.kee")
