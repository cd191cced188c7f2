"""The same tool, ending in the same way, gives the same reply wherever it is called."""

import asyncio
import json
from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import format_datetime
from types import SimpleNamespace

import httpx2
import pytest
from langchain_core.tools import ToolException, tool
from pydantic import BaseModel

from mayday import Reply, ToolError
from mayday.core.errors import InputError
from mayday.tools.failures import of_text, seconds


class ApiError(Exception):
    def __init__(self, status, **headers):
        super().__init__("no")
        self.response = SimpleNamespace(status_code=status, headers=headers)


class DeclinedError(Exception):
    pass


class ReadTimeoutError(OSError):
    pass


class Receipt(BaseModel):
    id: str
    amount: Decimal


class SdkObject:
    def __init__(self, **fields):
        self._client = object()
        vars(self).update(fields)


@dataclass
class Page:
    data: list


def wrapping(cause):
    error = ToolException("order not found")
    error.__cause__ = cause
    return error


PAID = {"id": "p1", "amount": "1.50"}
ENDINGS = [
    (PAID, PAID),
    (json.dumps(PAID), PAID),
    (str(PAID), PAID),
    (Receipt(**PAID), PAID),
    (SdkObject(id="p1", amount=Decimal("1.50")), PAID),
    (namedtuple("Row", PAID)(**PAID), PAID),
    (Page([SdkObject(**PAID)]), {"data": [PAID]}),
    (httpx2.Response(201, json=PAID), PAID),
    ("0042", "0042"),
    ("[draft] Paid.", "[draft] Paid."),
    ({"ok": True, "error": None}, {"ok": True, "error": None}),
    ({"id": "p1", "error": "no receipt was sent"}, {"id": "p1", "error": "no receipt was sent"}),
    (TimeoutError("slow"), ("timeout", "TimeoutError: slow")),
    (ReadTimeoutError("slow"), ("timeout", "ReadTimeoutError: slow")),
    (PermissionError("audit.log"), ("server_error", "PermissionError: audit.log")),
    (ValueError("not found"), ("server_error", "ValueError: not found")),
    (DeclinedError("card"), ("invalid", "DeclinedError: card")),
    (ToolError("rate_limited", "wait", "3"), ("rate_limited", "wait", 3)),
    (ApiError(429, **{"retry-after": "12"}), ("rate_limited", "ApiError: no", 12)),
    (ApiError(503, **{"Retry-After": "soon"}), ("server_error", "ApiError: no")),
    (ApiError(402), ("invalid", "ApiError: no")),
    (ApiError(499), ("server_error", "ApiError: no")),
    (httpx2.Response(404, text="gone"), ("not_found", "gone")),
    (ToolException("order not found"), ("not_found", "ToolException: order not found")),
    (wrapping(TimeoutError()), ("timeout", "ToolException: order not found")),
    ("Error: order not found", ("not_found", "order not found")),
    ("Error: something broke", ("server_error", "something broke")),
    ("Error 404: no order", ("not_found", "Error 404: no order")),
    ("Error sending it: ReadTimeout", ("timeout", "Error sending it: ReadTimeout")),
    ("KeyError: 'not found'", ("server_error", "KeyError: 'not found'")),
    ("Error rates: 2%", "Error rates: 2%"),
    ({"paid": 2, "errors": ["b not found"]}, {"paid": 2, "errors": ["b not found"]}),
    ({"refunded": 100, "error": "invalid email"}, ("server_error", "invalid email")),
    ({"error": "insufficient funds", "balance": 3}, ("invalid", "insufficient funds")),
    ({"error": "order not found", "order": "o1"}, ("not_found", "order not found")),
    ({"error": "slow down", "status": 429, "retry_after": "2"}, ("rate_limited", "slow down", 2)),
    ('{"error": {"code": "conflict", "message": "m"}}', ("conflict", "m")),
    ({"error": {"type": "card_declined", "message": "m"}}, ("invalid", "card_declined: m")),
    ({"success": False, "message": "bank timed out"}, ("timeout", "bank timed out")),
    ({"success": False, "reason": "insufficient funds"}, ("invalid", "insufficient funds")),
    ({"success": False}, ("server_error", '{"success":false}')),
    ({"status": "ERROR", "message": "not found"}, ("not_found", "not found")),
    ({"statusCode": 404, "detail": "gone"}, ("not_found", "gone")),
    ({"ok": False, "message": "over the limit"}, {"ok": False, "message": "over the limit"}),
    ({"error": "throttled", "Retry-After": "12"}, ("rate_limited", "throttled", 12)),
    ({"error": "throttled", "retryAfter": "12s"}, ("rate_limited", "throttled", 12)),
    ("Error: throttled. Retry-After: 12", ("rate_limited", "throttled. Retry-After: 12", 12)),
    ("Error: 429, try again in 3 seconds", ("rate_limited", "429, try again in 3 seconds", 3)),
    ("Error: 429, try again in 3 hours", ("rate_limited", "429, try again in 3 hours")),
    ({"ok": False, "requestId": "r1", "error": {"Message": "timeout"}}, ("timeout", "timeout")),
    ({"Error": {"Code": "Throttling", "Message": "m"}}, ("rate_limited", "Throttling: m")),
    ({"jsonrpc": "2.0", "id": 1, "error": {"message": "not found"}}, ("not_found", "not found")),
    ({"error_code": "DECLINED", "error_message": "m"}, ("invalid", "DECLINED: m")),
    ({"title": "Unavailable", "status": 503}, ("server_error", "Unavailable")),
    ({"success": False, "data": None, "msg": "timed out"}, ("timeout", "timed out")),
    ({"ok": False, "error": "ratelimited"}, ("rate_limited", "ratelimited")),
    ({"paymentId": "p1", "Error": "no receipt"}, {"paymentId": "p1", "Error": "no receipt"}),
    ({"errorCode": "0", "errorMessage": "OK"}, {"errorCode": "0", "errorMessage": "OK"}),
    ({"url": "/a", "status": 404, "title": "Gone"}, {"url": "/a", "status": 404, "title": "Gone"}),
    ("❌ Error: card declined", ("invalid", "card declined")),
    ("[ERROR] card declined", ("invalid", "card declined")),
    ("ERROR - card declined", ("invalid", "card declined")),
    ("An error occurred: timed out", ("timeout", "timed out")),
]


def plain(ending):
    def pay(order: str):
        if isinstance(ending, Exception):
            raise ending
        return ending

    return pay


def awaited(ending):
    async def pay(order: str):
        await asyncio.sleep(0)
        return plain(ending)(order)

    return pay


def langchain(ending):
    return tool(plain(ending), description="Pays.")


@pytest.mark.parametrize(
    ("kind", "ending", "expected"),
    [((plain, awaited, langchain)[n % 3], *row) for n, row in enumerate(ENDINGS)],
)
def test_the_lab_a_recording_and_protect_agree(places, world, kind, ending, expected):
    world.write(kind(ending), errors={DeclinedError: "invalid"})
    wanted = Reply.failed(*expected) if isinstance(expected, tuple) else Reply(expected)
    assert places.replies(world, "pay", order="o1") == [wanted] * 3


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("invalid", "non-pending order cannot be cancelled"),
        ("invalid", "the number of items should match"),
        ("invalid", "daily limit reached"),
        ("not_found", "new item 4123 not found or available"),
        ("conflict", "already refunded"),
        ("rate_limited", "HTTP 429"),
        ("invalid", "the amount 500 exceeds the balance of 20"),
        ("server_error", "502 Bad Gateway"),
        ("server_error", "invalid response from the bank"),
        ("server_error", "paid, but the receipt template was not found"),
        ("server_error", "unknown error"),
        ("server_error", "the payment cannot be confirmed"),
        ("server_error", "a request with this key is already in progress"),
        ("server_error", "'amount'"),
        ("server_error", "1 validation error for payOutput: Input should be a string"),
        ("invalid", "1 validation error for payArguments: Input should be a string"),
    ],
)
def test_only_the_plain_wording_of_a_rejection_ends_the_doubt(code, text):
    assert of_text(text).code == code


def test_a_retry_after_may_be_a_date():
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3500 < seconds(soon) <= 3600
    assert [seconds(x) for x in ("Tue, 01 Jan 2019 00:00:00 GMT", "nan", "1.5")] == [0, None, 1.5]


@pytest.mark.parametrize("odd", [object(), '{"id": "p1", "amou', float("inf")])
def test_an_odd_reply_stops_the_lab_and_never_fails_a_real_write(places, world, odd):
    def agent(task, tools):
        tools.call("pay", order="o1")

    world.write(plain(odd))
    for place in (places.lab, places.recording):
        with pytest.raises(InputError, match=r"the reply of (the tool )?pay is not JSON"):
            place(world, agent)
    assert places.protected(world).operation("one").call("pay", order="o1") == str(odd)


@pytest.mark.parametrize("text", ["Error: 3 lines were skipped", '{"a": 1}\n{"a": 2}'])
def test_a_tool_that_returns_prose_is_never_read_as_json_or_an_error(places, world, text):
    world.write(plain(text), returns=str)
    assert places.replies(world, "pay", order="o1") == [Reply(text)] * 3


def test_a_read_that_failed_is_not_in_doubt(places, world):
    world.write(plain(None))
    world.read(plain(TimeoutError()), name="look")
    doubts = []

    def agent(task, tools):
        try:
            tools.call("look", order="o1")
        except ToolError as error:
            doubts.append((error.code, error.in_doubt))

    places.lab(world, agent)
    places.protect(world, agent)
    assert doubts == [("timeout", False)] * 2
