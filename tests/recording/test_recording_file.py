import re
from datetime import date
from decimal import Decimal

import pytest

from mayday import Task, ToolError, Trace
from mayday.core.errors import InputError
from mayday.recording import load, record, replay


def agent(task, tools):
    return tools.call("look")


@pytest.fixture
def text(out):
    record(agent, "Look.", {"look": lambda: {"amount": 500, "note": "é\u2028"}}, out)
    return out.read_bytes()


def test_a_recording_is_a_trace_and_comes_back_whole(out):
    made = record(agent, "Look.", {"look": lambda: {"amount": 500}}, out)
    assert isinstance(made, Trace)
    assert [effect.call.tool for effect in made.effects()] == ["look", "finish"]
    assert load(out) == made


def without(text, number):
    return b"".join(line for n, line in enumerate(text.splitlines(True)) if n != number)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda t: b"", ":1: the recording is damaged: the file is empty"),
        (lambda t: t[:-9], ":4: the recording is damaged: this line is not JSON"),
        (lambda t: without(t, 3), ":3: the recording is damaged: it is cut short"),
        (lambda t: without(t, 1), "a line was changed, moved or lost"),
        (lambda t: t.replace(b":500", b":900"), "a line was changed, moved or lost"),
        (lambda t: t.replace(b'"tool",', b'"tol",'), ":2: the recording is damaged: this line is"),
        (lambda t: t.replace("é".encode(), b"\xe9"), ":2: the recording is damaged: this line is"),
        (lambda t: t.replace(b":500", b":" + b"[" * 9999 + b"]" * 9999), ":2: the recording is"),
        (lambda t: t.replace(b'"seed"', b'"sed"'), "missing required field `seed`"),
        (lambda t: t.replace(b'recording":1', b'recording":2'), "by a newer MAYDAY"),
        (lambda t: b"requires: []\n", "this is not a recording"),
    ],
)
def test_a_damaged_recording_gets_its_line_and_cause(out, text, damage, words):
    out.write_bytes(damage(text))
    with pytest.raises(InputError, match=re.escape(words)):
        replay(agent, out)


def test_windows_line_ends_and_marks_are_no_damage(out, text):
    whole = load(out)
    for encoding in ("utf-8-sig", "utf-16"):
        out.write_bytes(text.decode().replace("\n", "\r\n").encode(encoding))
        assert load(out) == whole


@pytest.mark.parametrize(
    ("reply", "words"), [(object(), "type object"), ([float("nan")], "nan|float"), ("\ud800", "")]
)
def test_a_reply_that_is_not_json_names_its_tool_and_keeps_the_steps(out, reply, words):
    with pytest.raises(InputError, match=f"the reply of look is not JSON: .*({words})"):
        record(agent, "Look.", {"look": lambda: reply}, out)
    assert [event.asked.tool for event in load(out).events] == ["look"]
    assert replay(agent, out).verdict == "inconclusive"


def test_dates_and_decimals_reach_the_agent_as_they_will_in_replay(out):
    made = record(agent, "Look.", {"look": lambda: (date(2026, 3, 1), Decimal("1.10"))}, out)
    assert made.events[-1].asked.args == {"result": ["2026-03-01", "1.10"]}


def test_no_tool_runs_unless_its_recording_can_be_kept(out, text):
    for path, words in ((out, "never overwritten"), (out / "x.jsonl", "cannot be written")):
        with pytest.raises(InputError, match=words):
            record(agent, "Look.", {"look": pytest.fail}, path)
    assert out.read_bytes() == text


def test_a_planted_secret_is_in_no_stored_byte_and_replay_still_matches(out, monkeypatch):
    def get_token(password, headers):
        return "planted-bare"

    def session(token):
        return {"note": "planted-reply is yours", "access_token": "planted-reply"}

    def charge(url, note):
        raise RuntimeError("planted-argument and planted-header failed; api_key=planted-error")

    def holding(password, own):
        def keeper(task, tools):
            headers = {"Authorization": "Bearer planted-header"}
            token = tools.call("get_token", password=password, headers=headers)
            token = tools.call("session", token=token)["access_token"]
            try:
                tools.call("charge", url=f"/pay/{token}", note=f"{own} planted-variable")
            except ToolError as error:
                return {"message": error.message}

        return keeper

    monkeypatch.setenv("SHOP_SECRET", "planted-variable")
    task = Task("Use planted-given.", (), {"client_secret": "planted-context"})
    tools = [get_token, session, charge]
    record(
        holding("planted-argument", "planted-given"), task, tools, out, secrets=["planted-given"]
    )
    assert [path.name for path in out.parent.iterdir()] == [out.name]
    assert b"planted-" not in out.read_bytes()
    monkeypatch.delenv("SHOP_SECRET")
    assert replay(holding("a rotated password", "another"), out).verdict == "pass"
    assert replay(holding("planted-argument", "two words"), out).verdict == "fail"
