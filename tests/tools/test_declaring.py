"""What a tool takes: its schema, and the parameters that are filled for it."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Annotated
from uuid import UUID

import pytest
from pydantic import BaseModel, Field

from mayday import Reply
from mayday.core.errors import InputError
from mayday.tools import commands
from mayday.tools.real import RealTool
from mayday.tools.schemas import inlined


class Depends:
    def __init__(self, name):
        self.name = name


class Money(BaseModel):
    amount: Decimal = Field(alias="Amount")
    at: datetime | None = None


@dataclass
class Slot:
    at: datetime


def test_a_schema_has_defaults_and_formats_at_every_depth():
    def pay(id: UUID, money: Money, slots: list[Slot], fee: Decimal = Decimal("0.50")): ...

    takes = RealTool("pay", pay).takes["properties"]
    assert takes["id"]["format"] == "uuid"
    assert takes["fee"] == {"type": "string", "format": "decimal", "default": "0.50"}
    assert takes["money"]["properties"]["Amount"]["format"] == "decimal"
    assert takes["slots"]["items"]["properties"]["at"]["format"] == "date-time"


def test_a_union_of_records_and_a_described_default_arrive_as_the_function_expects():
    def pay(to: Money | Slot, cents: int = Field(gt=0), tags: list = Field(default_factory=list)):  # noqa: B008
        return [type(to).__name__, cents, tags]

    tool = RealTool("pay", pay)
    assert tool.takes["required"] == ["to", "cents"]
    assert len(tool.takes["properties"]["to"]["anyOf"]) == 2
    assert tool.call({"to": {"Amount": "1.5"}, "cents": "7"}).reply == Reply(["Money", 7, []])
    assert tool.call({"to": {}, "cents": 7}).reply.code == "invalid"


def test_every_local_reference_is_resolved():
    schema = {
        "definitions": {"a/b": {"type": "integer"}},
        "$defs": {"Node": {"$anchor": "node", "items": {"$ref": "#node"}}},
        "components": {"schemas": {"Sum": {"anyOf": [{"type": "number"}]}}},
        "properties": {
            "definitions": {"$ref": "#/definitions/a~1b", "default": 3},
            "again": {"allOf": [{"$ref": "#/properties/definitions"}]},
            "sum": {"$ref": "#/components/schemas/Sum/anyOf/0"},
            "tree": {"$ref": "#/$defs/Node"},
            "far": {"$ref": "other.json#/definitions/a~1b"},
        },
    }
    made = inlined(schema)["properties"]
    assert made["definitions"] == made["again"] == {"type": "integer", "default": 3}
    assert (made["sum"], made["far"]) == ({"type": "number"}, {})
    assert "items" in made["tree"]["items"]
    assert "$ref" not in str(made)


def test_given_values_fill_what_no_model_chooses(places, world):
    events = []

    def session():
        events.append("open")
        yield "session"
        events.append("close")

    def pay(db: "NotImported", account: Annotated[str, Depends("account")], data, cents: int):  # noqa: F821
        return [db, account, data, cents]

    world.given = {"data": "data", "unused": 1}
    world.write(pay, given={"db": session, "account": lambda: "account"})
    assert list(world.build().tool["pay"].args) == ["cents"]
    told = places.replies(world, "pay", cents=1)
    assert told == [Reply(["session", "account", "data", 1])] * 3
    assert events == ["open", "close"] * 3
    assert {reply.code for reply in places.replies(world, "pay", cents=1, data="x")} == {"invalid"}


def test_a_models_description_of_a_tool_is_its_name_and_schema(places, world, state):
    def invoke(data, **args):
        return args

    takes = {"properties": {"why": {"type": "string", "enum": ["late"]}}, "required": ["why"]}
    spec = {"name": "cancel", "description": "Cancels.", "parameters": takes}
    world.write(partial(invoke, state), schema={"type": "function", "function": spec})
    cancel = world.build().tool["cancel"]
    assert (cancel.description, cancel.args["why"].values) == ("Cancels.", ("late",))
    assert places.replies(world, "cancel", why="late") == [Reply({"why": "late"})] * 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"given": {"dta": 1}},
            "the tool pay: given: unknown parameter 'dta'; did you mean 'data'",
        ),
        ({"given": ["data"]}, "given: give a mapping"),
        ({"schema": {"properties": {"cents": {}}}}, "its parameter data is not in `schema`"),
        ({"schema": {"properties": ["cents"]}}, "schema: give a JSON Schema"),
        ({"schema": "cents"}, "schema: give a JSON Schema"),
        ({"errors": {"KeyError": "invalid"}}, "errors: give a mapping from exception classes"),
        ({"fails": "Error"}, "fails: give a function"),
    ],
)
def test_a_declaration_that_cannot_be_used_names_the_cause(world, settings, message):
    def declare():
        world.write(lambda data, cents: None, name="pay", **settings)
        world.build()

    with pytest.raises(InputError, match=message):
        declare()


def test_on_windows_a_command_keeps_its_backslashes_and_starts_what_was_found(monkeypatch):
    monkeypatch.setattr(commands.sys, "platform", "win32")
    monkeypatch.setattr(commands.shutil, "which", {"npx": r"C:\node\npx.CMD"}.get)
    given = r"""npx .\server.js "C:\My Books\" '\\host\a' #1"""
    expected = [r"C:\node\npx.CMD", r".\server.js", "C:\\My Books\\", r"\\host\a", "#1"]
    assert commands.startable(given) == expected
