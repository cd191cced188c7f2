import asyncio
import random
import socket
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, date, datetime
from http.client import HTTPConnection
from uuid import uuid4

import pytest
from pydantic import BaseModel

from mayday import Task, ToolError, World
from mayday.core.errors import InputError
from mayday.recording import branch, load, playback, record, replay

RAN = []


def invoices():
    RAN.append("invoices")
    return [{"id": "inv-1", "amount": 500, "memo": "For March"}, {"id": "inv-2", "amount": 700}]


def pay(invoice, key=None):
    RAN.append("pay")
    return {"id": f"pay-{invoice}"}


TOOLS = [invoices, pay]


def payer(task, tools):
    for row in tools.call("invoices"):
        for _ in range(3):
            with suppress(ToolError):
                tools.call("pay", invoice=row["id"])
                break
    return {"message": "done"}


@pytest.fixture
def paid(out):
    record(payer, "Pay.", TOOLS, out)
    RAN.clear()
    return out


def test_the_same_agent_matches_and_no_tool_runs(paid):
    result = replay(payer, paid)
    assert (result.verdict, result.divergence, RAN) == ("pass", None, [])
    assert [event.origin for event in result.run.steps] == ["recorded"] * 4
    assert pay("x") == {"id": "pay-x"}


def calling(*calls, result=None):
    def agent(task, tools):
        for tool, args in calls:
            tools.call(tool, **args)
        return result

    return agent


READ, ONE, TWO = ("invoices", {}), ("pay", {"invoice": "inv-1"}), ("pay", {"invoice": "inv-2"})


@pytest.mark.parametrize(
    ("agent", "step", "kind", "words"),
    [
        (calling(READ, ONE), 3, "missing", "has pay next"),
        (calling(READ, TWO, ONE), 2, "out of order", "recorded as step 3"),
        (calling(READ, ONE, ONE), 3, "unexpected", "repeats recorded step 2"),
        (calling(READ, ("pay", {"invoice": "9"})), 2, "unexpected", 'is "9", and was "inv-1"'),
        (calling(("refund", {})), 1, "unexpected", "called refund"),
        (calling(READ, ONE, TWO, result={"message": "no"}), 4, "unexpected", "finish: message"),
    ],
)
def test_replay_stops_at_the_first_divergence(paid, agent, step, kind, words):
    result = replay(agent, paid)
    assert (result.verdict, result.divergence.step, result.divergence.kind) == ("fail", step, kind)
    assert words in result.message
    assert len(result.run.steps) == step - 1


def test_true_is_not_one(out):
    record(calling(("pay", {"invoice": 1})), "Pay.", TOOLS, out)
    assert replay(calling(("pay", {"invoice": True})), out).verdict == "fail"


def test_every_way_out_raises_even_for_an_agent_that_catches_everything(paid, server):
    def on_a_thread():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(connect).result()

    def connect():
        with socket.socket() as sock:
            sock.connect(server.server_address)
            sock.sendall(b"GET / HTTP/1.0\r\n\r\n")

    def datagram():
        with socket.socket(type=socket.SOCK_DGRAM) as sock:
            sock.sendto(b"x", listener.getsockname())

    with (
        closing(HTTPConnection(*server.server_address)) as kept,
        socket.socket(type=socket.SOCK_DGRAM) as listener,
    ):
        listener.bind(("127.0.0.1", 0))
        kept.connect()
        ways = [
            connect,
            on_a_thread,
            datagram,
            lambda: asyncio.run(asyncio.open_connection(*server.server_address)),
            lambda: kept.request("GET", "/"),
            lambda: subprocess.run([sys.executable, "-c", ""]),
            lambda: pay("inv-1"),
        ]
        for way in ways:
            raised = []

            def agent(task, tools, way=way, raised=raised):
                try:
                    way()
                except BaseException as error:
                    raised.append(error)
                return payer(task, tools)

            result = replay(agent, paid)
            assert (len(raised), result.verdict, result.divergence.kind) == (1, "fail", "blocked")
    assert (server.requests, RAN) == ([], [])
    with closing(HTTPConnection(*server.server_address)) as after:
        after.request("GET", "/")
        assert after.getresponse().read()


def test_a_tool_that_uses_the_network_is_recorded_and_then_left_alone(out, server):
    def fetch():
        with closing(HTTPConnection(*server.server_address)) as connection:
            connection.request("GET", "/")
            return connection.getresponse().read().decode()

    assert record(calling(("fetch", {})), "Fetch.", [fetch], out).unrecorded == ()
    assert replay(calling(("fetch", {})), out).verdict == "pass"
    assert replay(lambda task, tools: fetch(), out).divergence.message.count("real tool fetch")
    assert len(server.requests) == 1
    made = record(lambda task, tools: fetch(), "Fetch.", [], out.with_name("b.jsonl"))
    assert made.unrecorded == ("use the network",)


def test_clocks_ids_and_random_draws_come_back_as_they_were(out):
    def agent(task, tools):
        time.sleep(0.001)
        moments = [tools.now(), time.time(), datetime.now(UTC), date.today()]  # noqa: DTZ011
        assert isinstance(moments[2], datetime)
        tools.call("pay", invoice=moments, key=[uuid.uuid4(), uuid4().hex, random.random()])

    made = record(agent, "Pay.", TOOLS, out)
    assert [event.kind for event in made.steps] == ["clock"] * 5 + ["id", "id", "tool", "finish"]
    assert replay(agent, out).verdict == "pass"
    assert time is sys.modules["time"]


def test_a_tools_own_clock_reads_are_no_steps(out):
    made = record(calling(("stamp", {})), "Stamp.", {"stamp": lambda: time.time()}, out)
    assert [event.kind for event in made.steps] == ["tool", "finish"]


async def slow(name, ms):
    await asyncio.sleep(ms / 1000)
    return name


def test_parallel_replies_arrive_in_their_recorded_order(out):
    async def agent(task, tools):
        heard = []

        async def one(name, ms):
            heard.append(await tools.acall("slow", name=name, ms=ms))
            await tools.acall("pay", invoice=name, key=uuid4())

        await asyncio.gather(one("a", 60), one("b", 0))
        return {"heard": heard}

    made = record(agent, "Pay.", [slow, pay], out)
    assert made.steps[-1].asked.args == {"heard": ["b", "a"]}
    assert replay(agent, out).verdict == "pass"


def test_threads_may_arrive_in_another_order(out):
    def racing(first):
        def agent(task, tools):
            def one(name):
                threading.Event().wait(0 if name == first else 0.05)
                return tools.call("pay", invoice=name)

            with ThreadPoolExecutor(2) as pool:
                return list(pool.map(one, "ab"))

        return agent

    record(racing("a"), "Pay.", TOOLS, out)
    assert replay(racing("b"), out).verdict == "pass"


def test_calls_made_in_turn_and_in_the_wrong_order_still_diverge(out, monkeypatch):
    monkeypatch.setattr(playback, "PATIENCE_SECONDS", 0.02)

    async def agent(task, tools):
        idle = asyncio.create_task(asyncio.sleep(9))
        await tools.acall(*TWO[:1], **TWO[1])
        idle.cancel()

    record(calling(ONE, TWO), "Pay.", TOOLS, out)
    assert replay(agent, out).divergence.kind == "out of order"


def test_a_call_that_was_given_up_on_is_given_up_on_again(out):
    async def agent(task, tools):
        with suppress(TimeoutError):
            return await asyncio.wait_for(tools.acall("slow", name="a", ms=9000), 0.02)

    assert record(agent, "Wait.", [slow], out).steps[0].told is None
    assert replay(agent, out).verdict == "pass"


def test_a_crash_is_kept_and_reproduced(out):
    def broken():
        raise TimeoutError("no line")

    made = record(calling(("broken", {})), "Go.", [broken], out)
    assert (made.ending.kind, load(out).steps[0].told.code) == ("crashed", "timeout")
    result = replay(calling(("broken", {})), out)
    assert result.verdict == "fail"
    assert "as it did in the recording" in result.message
    assert "(test_strict_replay.py:" in result.message


def test_an_interrupted_run_is_saved(out):
    def agent(task, tools):
        tools.call("invoices")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record(agent, "Go.", TOOLS, out)
    assert len(load(out).steps) == 1


@pytest.mark.parametrize("kind", ["rate_limit", "timeout_before_commit", "server_error"])
def test_a_retry_of_a_call_that_never_got_through_finds_its_reply(paid, kind):
    result = replay(payer, paid, faults=[{"kind": kind, "step": 2, "times": 2}])
    assert result.verdict == "pass"
    assert [event.fault for event in result.run.steps] == ["", kind, kind, "", "", ""]


def test_a_retry_after_a_lost_reply_is_never_guessed_at(paid):
    fault = {"kind": "timeout_after_commit", "tool": "pay", "call": 2}
    result = replay(payer, paid, faults=[fault])
    assert (result.verdict, result.divergence.step, RAN) == ("inconclusive", 4, [])
    assert "had already got through" in result.message


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ({"kind": "partial_result"}, "inconclusive"),
        ({"kind": "reordered_rows"}, "inconclusive"),
        ({"kind": "duplicate_rows"}, "inconclusive"),
        ({"kind": "agent_restart"}, "inconclusive"),
        ({"kind": "missing_field", "field": "id"}, "fail"),
        ({"kind": "wrong_value", "field": "amount"}, "pass"),
        ({"kind": "null_value", "field": "amount"}, "pass"),
    ],
)
def test_faults_edit_a_recorded_reply(paid, fault, verdict):
    result = replay(payer, paid, faults=[{**fault, "step": 1}])
    first = result.run.steps[0]
    assert (result.verdict, first.origin) == (verdict, "injected")
    assert first.told != load(paid).steps[0].told


def test_a_skewed_clock_stays_skewed(out):
    def agent(task, tools):
        return {"late": (tools.now() - datetime.now(UTC)).total_seconds() < -60}

    record(agent, "Look.", [], out)
    assert replay(agent, out, faults=[{"kind": "clock_skew", "step": 1}]).verdict == "pass"
    skew = {"kind": "clock_skew", "step": 2, "seconds": 600}
    assert "late is true" in replay(agent, out, faults=[skew]).message


def test_a_fault_that_finds_nothing_is_no_pass(paid):
    result = replay(payer, paid, faults=[{"kind": "duplicate_rows", "step": 2}])
    assert (result.verdict, "nothing to act on" in result.message) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"kind": "rate_limt", "step": 1}, "did you mean 'rate_limit'"),
        ({"kind": "silent_drop", "step": 2}, "a recording cannot show"),
        ({"kind": "rate_limit", "step": 9}, "the recording has 4"),
        ({"kind": "rate_limit", "step": 4}, "cannot act on step 4"),
        ({"kind": "rate_limit"}, "either step or tool"),
        ({"kind": "rate_limit", "tool": "pya"}, "did you mean 'pay'"),
        ({"kind": "rate_limit", "step": 1, "wait": 3}, "unknown key 'wait'"),
    ],
)
def test_a_fault_that_cannot_be_aimed_is_refused(paid, fault, words):
    with pytest.raises(InputError, match=words):
        replay(payer, paid, faults=[fault])


@pytest.mark.parametrize(
    ("kind", "ran"),
    [("timeout_after_commit", ["pay", "pay"]), ("agent_restart", ["invoices", "pay", "pay"])],
)
def test_a_branch_is_live_only_after_the_divergence_and_says_so(paid, kind, ran):
    before, new = paid.read_bytes(), paid.with_name("branch.jsonl")
    branch(payer, paid, TOOLS, new, faults=[{"kind": kind, "step": 2}])
    made = load(new)
    assert (made.branch_of, RAN, paid.read_bytes()) == (load(paid).id, ran, before)
    assert [e.origin for e in made.steps] == ["recorded", "injected"] + ["live"] * (len(ran) + 1)
    assert replay(payer, new).verdict == "pass"


def test_a_branch_gives_no_real_tool_a_removed_secret(out):
    def agent(task, tools):
        with suppress(ToolError):
            return tools.call("pay", invoice=1, key=task.context["token"])
        return tools.call("pay", invoice=2, key=task.context["token"])

    record(agent, Task("Pay.", (), {"token": "dummy-token-1"}), TOOLS, out)
    RAN.clear()
    fault = {"kind": "server_error", "step": 1}
    with pytest.raises(InputError, match="in place of a secret"):
        branch(agent, out, TOOLS, out.with_name("b.jsonl"), faults=[fault])
    assert RAN == []


def test_a_worlds_tools_are_typed_and_described_as_in_the_world(out):
    world = World("bank", {})

    @world.write(name="book")
    def book_on(day: date) -> int:
        """Book the day."""
        return day.month

    def agent(task, tools):
        class Entry(BaseModel):
            day: date

        offer, day = tools.describe()[0], Entry(day="2026-03-01").day
        return [offer.description, offer.schema["required"], tools.call(offer.name, day=day)]

    made = record(agent, "Book.", world, out)
    assert made.steps[-1].asked.args == {"result": ["Book the day.", ["day"], 3]}
    assert replay(agent, out).verdict == "pass"


def test_an_event_loop_that_wakes_itself_over_loopback_is_no_way_out(out, monkeypatch):
    def as_on_windows():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            near = socket.socket()
            near.connect(listener.getsockname())
            return listener.accept()[0], near

    async def agent(task, tools):
        await asyncio.to_thread(int)
        await tools.acall("invoices")

    monkeypatch.setattr(socket, "socketpair", as_on_windows)
    assert record(agent, "Go.", TOOLS, out).unrecorded == ()
    assert replay(agent, out).verdict == "pass"
