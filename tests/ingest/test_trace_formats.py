"""Each format gives the same run, and what cannot be read gets a message."""

import gzip
import json
import os
import tracemalloc
from pathlib import Path

import pytest

from mayday.ingest import files, reading
from tests.ingest.traced import (
    FORMATS,
    INCIDENTS,
    TIMEOUT,
    TRACES,
    everything_written,
    records_of,
    span,
    steps,
    talk,
)

REFUND = {"order_id": "o7731", "cents": 8450}


def assert_is_the_incident():
    read, lost, again = steps()
    assert read == ("get_order", {"order_id": "o7731"}, {"id": "o7731", "cents": 8450})
    assert lost in (("refund", REFUND, "timeout"), ("refund", REFUND, "server_error"))
    assert again == ("refund", REFUND, {"refunded": 8450})
    (task,) = records_of(Path("out/tasks.jsonl"))
    assert task["instruction"] == "Please refund order o7731."
    assert task.keys() == {"id", "instruction"}


@pytest.mark.parametrize("name", INCIDENTS)
def test_every_format_gives_the_same_run_and_suspect_without_its_secret(mayday, name):
    done = mayday("ingest", INCIDENTS[name], "--out", "out", "--json")
    (recording,) = Path("out/recordings").iterdir()
    suspect = {"run": recording.stem, "tool": "refund", "kind": "repeat_after_unclear_error"}
    assert (done.status, done.err) == (0, "")
    assert done.data == {"runs": 1, "calls": 3, "suspects": [suspect]}
    assert_is_the_incident()
    assert "made-up-0123456789" in INCIDENTS[name].read_text()
    assert "made-up-0123456789" not in everything_written()


@pytest.mark.parametrize("name", ["otel", "openinference", "langsmith"])
def test_a_trace_may_be_spread_over_files_that_overlap_in_any_order(mayday, name):
    lines = FORMATS[name].read_text().splitlines(keepends=True)[::-1]
    Path("a.jsonl").write_text("".join(lines[: len(lines) // 2 + 1]), "utf-8-sig", newline="\r\n")
    Path("b.jsonl.gz").write_bytes(gzip.compress("".join(lines[len(lines) // 2 :]).encode()))
    assert mayday("ingest", "a.jsonl", "b.jsonl.gz", "--out", "out").status == 0
    assert_is_the_incident()


@pytest.mark.parametrize("name", ["otel", "openinference", "langsmith"])
def test_with_no_span_of_a_tool_the_calls_come_from_the_models_messages(ingest, name):
    records = [one for one in records_of(FORMATS[name]) if one.get("run_type") != "tool"]
    for scope in (s for r in records for x in r.get("resourceSpans", ()) for s in x["scopeSpans"]):
        scope["spans"] = [s for s in scope["spans"] if s["name"].startswith(("chat", "Scripted"))]
    assert len(ingest(records).data["suspects"]) == 1
    assert_is_the_incident()


def test_langfuses_bulk_export_has_other_names_and_times(ingest):
    def exported(seen):
        times = {
            f"{end}_time": seen[f"{end}Time"].replace("T", " ")[:-1] for end in ("start", "end")
        }
        kept = {key: seen[key] or "" for key in ("id", "type", "name", "level", "input", "output")}
        ids = {"trace_id": seen["traceId"], "parent_observation_id": seen["parentObservationId"]}
        return {**kept, **times, **ids, "status_message": seen["statusMessage"] or ""}

    ingest(map(exported, json.loads(FORMATS["langfuse"].read_text())["data"]))
    assert_is_the_incident()


@pytest.mark.thorough
def test_parquet_holds_its_fields_as_json_text(mayday):
    if not os.environ.get("CI"):
        pytest.importorskip("pyarrow")
    from datetime import datetime

    import pyarrow
    from pyarrow import parquet

    rows = [
        {key: run[key] for key in ("id", "trace_id", "parent_run_id", "name", "run_type", "error")}
        | {key: json.dumps(run[key]) for key in ("inputs", "outputs", "extra")}
        | {key: datetime.fromisoformat(run[key]) for key in ("start_time", "end_time")}
        for run in records_of(FORMATS["langsmith"])
    ]
    parquet.write_table(pyarrow.Table.from_pylist(rows), "runs.parquet")
    assert mayday("ingest", "runs.parquet", "--out", "out").status == 0
    assert_is_the_incident()
    Path("bad.parquet").write_text("no")
    assert "bad.parquet: cannot be read as" in mayday("ingest", "bad.parquet", "--out", "o").err


@pytest.mark.parametrize(
    ("name", "switch"),
    [
        ("otel-no-content.jsonl", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        ("openinference-hidden.jsonl", "OPENINFERENCE_HIDE_INPUTS"),
    ],
)
def test_spans_without_arguments_say_what_to_switch_on(mayday, name, switch):
    alone = mayday("ingest", TRACES / name, "--out", "out")
    assert (alone.status, switch in alone.err, Path("out").exists()) == (2, True, False)
    beside = mayday("ingest", TRACES / name, FORMATS["openai"], "--out", "out", "--json")
    assert (beside.status, beside.data["runs"], switch in beside.err) == (0, 1, True)


def test_hidden_inputs_of_langsmith_are_not_taken_for_equal_calls(ingest):
    done = ingest(run | {"inputs": {}, "outputs": {}} for run in records_of(FORMATS["langsmith"]))
    assert (done.status, "LANGSMITH_HIDE_INPUTS" in done.err) == (2, True)


def test_arguments_that_were_cut_short_are_not_guessed(ingest):
    done = ingest([span("refund", '{"order_id": "o', 1)])
    assert (done.status, "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT" in done.err) == (2, True)


def test_requests_whose_history_the_provider_keeps_need_their_responses(ingest):
    done = ingest(one["request"] for one in records_of(TRACES / "anthropic-exchanges.jsonl"))
    assert "3 runs left out" in done.err
    assert "log each exchange" in done.err


def test_a_log_of_growing_requests_is_one_run_for_each_conversation(ingest):
    talks = [talk(*[("get_order", {"id": n}, {})] * 2, asked=f"See {n}.") for n in (1, 2)]
    done = ingest({"model": "m", "messages": one[:n]} for n in (1, 3, 5) for one in talks)
    assert (done.data["runs"], done.data["calls"]) == (2, 4)


def test_a_file_may_hold_a_message_or_a_conversation_on_each_line(ingest):
    messages = talk(("get_order", {"id": 1}, {}), "And o2?")
    assert ingest(messages).data == {"runs": 1, "calls": 1, "suspects": []}
    assert records_of(Path("out/tasks.jsonl"))[0]["turns"] == ["And o2?"]
    assert ingest([messages, talk(asked="Hello")]).data["runs"] == 2


def test_a_result_whose_call_is_missing_is_not_dropped_in_silence(ingest):
    asked, _, *rest = talk(("pay", {"n": 1}, {}), ("pay", {"n": 2}, {}))
    done = ingest([[asked, *rest]])
    assert (done.data["calls"], "calls are missing from 1 run" in done.err) == (1, True)


def test_a_call_that_both_client_and_server_trace_is_one_call(ingest):
    done = ingest([span("pay", {"n": 1}, 1, lasts=5), span("pay", {"n": 1}, 2, parent="s1")])
    assert done.data == {"runs": 1, "calls": 1, "suspects": []}


def test_tries_inside_one_call_are_each_a_call(ingest):
    tries = [span("pay", {"n": 1}, at, parent="s1", result=r) for at, r in ((2, TIMEOUT), (4, ""))]
    done = ingest([span("pay", {"n": 1}, 1, lasts=9), *tries])
    assert (done.data["calls"], len(done.data["suspects"])) == (2, 1)


def test_a_secret_that_the_trace_names_anywhere_is_removed_everywhere(ingest, monkeypatch):
    monkeypatch.setenv("HOUSE", "plain-words")
    args = {"password": "hunter2", "with": "h3ader-value", "also": "plain-words"}
    header = {"http.request.header.x-api-key": "h3ader-value"}
    ingest([span("log_in", args, 1, **header)], "--secret-env", "HOUSE")
    assert steps()[0][1] == dict.fromkeys(args, "[secret]")


def test_a_secret_in_the_system_prompt_or_a_later_turn_is_removed(ingest):
    system = {"role": "system", "content": "Use api_key=k3y-of-the-shop for everything."}
    said = talk(("log_in", {"with": "k3y-of-the-shop"}, {}), "My password: s3cond-secret")
    ingest([[system, *said]])
    assert "k3y-of" not in everything_written()
    assert "s3cond" not in everything_written()


def test_a_trace_cannot_name_a_file_outside_the_folder(ingest, tmp_path):
    ingest([span("get_order", {}, 1, trace="../../x"), span("get_order", {}, 1, trace="/x")])
    assert sorted(path.name for path in Path("out/recordings").iterdir()) == [
        "x.2.jsonl",
        "x.jsonl",
    ]


def test_half_an_emoji_and_nan_do_not_stop_the_reading(ingest):
    ingest([span("get_order", {}, 1, result={"note": "cut \ud83d", "n": float("nan")})])
    assert steps()[0][2] == {"note": "cut ?", "n": None}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "log.json: there is no trace in it"),
        (b'{"a": 1}', "log.json: there is no trace in it"),
        (b"id,name\n1,pay\n", "log.json:1: this is not a JSON object or array"),
        (b'{"a": 1}\n\n{"a": nope, "and": "more than that"}\n', "log.json:3: not valid JSON"),
        (b'[{"a": 1},\n{"a": "b', "log.json:2: not valid JSON: Unterminated string; is the file"),
        (b'[{"a": 1}', "log.json:1: not valid JSON: the file ends inside an array"),
        ("[]".encode("utf-16"), "log.json: this is not UTF-8 text"),
        (b"[" * 9000, "log.json:1: this record is nested too deeply"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_named_with_its_line(mayday, content, message):
    Path("log.json").write_bytes(content)
    done = mayday("ingest", "log.json", "--out", "out")
    assert (done.status, done.err[: len(message)], Path("out").exists()) == (2, message, False)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (files, "MAX_RECORD_CHARACTERS", "log.jsonl:1: this record is too large"),
        (reading, "MAX_RUNS", "log.jsonl:3: there are too many runs"),
        (reading, "MAX_HELD_BYTES", "log.jsonl:1: the calls and messages are over the limit"),
    ],
)
def test_each_limit_is_named_where_it_is_passed(ingest, monkeypatch, module, limit, message):
    monkeypatch.setattr(files, "_CHUNK", 50)
    monkeypatch.setattr(module, limit, 2)
    done = ingest(span("get_order", {}, 1, trace=f"t{n}") for n in range(4))
    assert (done.status, done.err[: len(message)]) == (2, message)


def test_a_record_may_end_anywhere_in_a_chunk(tmp_path, monkeypatch):
    items = [{"a": [1.5e10, True, None, "é\U0001f600\n"], "b": -n} for n in range(4)]
    (path := tmp_path / "log.json").write_text(json.dumps(items, indent=1) + json.dumps(items[0]))
    for size in range(1, 60):
        monkeypatch.setattr(files, "_CHUNK", size)
        assert [record.value for record in files.records(path)] == [*items, items[0]]


def test_a_large_array_is_read_without_being_held(tmp_path):
    noise = {"traceId": "t1", "spanId": "x", "attributes": {}, "name": "x" * 50_000}
    (path := tmp_path / "log.json").write_text(json.dumps([*[noise] * 200, span("pay", {}, 1)]))
    tracemalloc.start()
    try:
        (run,) = reading.read([path]).runs
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (len(run.steps), peak < path.stat().st_size / 4) == (1, True)
