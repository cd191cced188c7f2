"""Reads OpenTelemetry's spans, LangSmith's runs and Langfuse's observations as one kind of span."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from mayday.core.calls import Json, Row
from mayday.ingest.values import first, opened, row, rows, text

Source = Literal["OpenTelemetry GenAI", "OpenInference", "LangSmith", "Langfuse"]

_LISTS = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "spans"),
    *("data", "observations", "runs", "child_runs"),
)
_SESSIONS = ("gen_ai.conversation.id", "session.id", "session_id", "thread_id", "conversation_id")
_GIVEN = (
    *("gen_ai.tool.call.arguments", "tool_arguments"),
    *("input.value", "langfuse.observation.input"),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "tool_response"),
    *("output.value", "langfuse.observation.output"),
)
_HIDDEN = "__REDACTED__"
_INDEXED = re.compile(r"\.(\d{1,6})\.")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class Span:
    source: Source | None
    """None for a span that is about no agent, such as that of an HTTP request."""
    trace: str
    id: str
    parent: str
    began_ns: int
    ended_ns: int | None
    tool: str = ""
    """Empty unless it is a tool's call."""
    call_id: str = ""
    given: Json = None
    """A tool's arguments, or else what the model or the agent was given. None if it is unknown."""
    result: Json = None
    error: str | None = None
    session: str = ""
    beside: Json = None
    """What is not kept, but may name a secret."""


def spans_in(value: Json) -> Iterator[Span]:
    for record in rows(value):
        trace = text(first(record, "traceId", "trace_id"))
        if "run_type" in record:
            yield _of_langsmith(record)
        elif record.keys() & {"spanId", "span_id"} or "span_id" in row(record.get("context")):
            yield _of_opentelemetry(record)
        elif trace and "type" in record and record.keys() & {"startTime", "start_time"}:
            yield _of_langfuse(record, trace)
        elif "id" in record and "timestamp" in record and record.keys() >= {"input", "output"}:
            yield _of_langfuse(record | {"start_time": record["timestamp"]}, text(record["id"]))
        for key in _LISTS:
            if isinstance(record.get(key), list):
                yield from spans_in(record[key])


def _of_langsmith(run: Row) -> Span:
    own, extra = text(first(run, "id", "run_id")), row(run.get("extra"))
    metadata, outputs = row(extra.get("metadata")), opened(run.get("outputs"))
    if is_tool := text(run["run_type"]).lower() == "tool":
        outputs = outputs["output"] if row(outputs).keys() == {"output"} else outputs or None
    return Span(
        source="LangSmith",
        trace=text(first(run, "trace_id", "parent_run_id")) or own,
        id=own,
        parent=text(run.get("parent_run_id")),
        began_ns=_time(run.get("start_time")) or 0,
        ended_ns=_time(run.get("end_time")),
        tool=text(run.get("name")) if is_tool else "",
        call_id=text(extra.get("tool_call_id")),
        given=opened(run.get("inputs")) or None,
        result=outputs,
        error=text(run.get("error")) or ("" if run.get("status") == "error" else None),
        session=text(first(metadata, *_SESSIONS)),
        beside=[metadata, extra.get("invocation_params")],
    )


def _of_langfuse(seen: Row, trace: str) -> Span:
    failed = text(seen.get("level")).upper() == "ERROR"
    return Span(
        source="Langfuse",
        trace=trace,
        id=text(seen.get("id")),
        parent=text(first(seen, "parentObservationId", "parent_observation_id")),
        began_ns=_time(first(seen, "startTime", "start_time")) or 0,
        ended_ns=_time(first(seen, "endTime", "end_time")),
        tool=text(seen.get("name")) if text(seen.get("type")).upper() == "TOOL" else "",
        given=seen.get("input") or None,
        result=seen.get("output"),
        error=text(first(seen, "statusMessage", "status_message", "output")) if failed else None,
        session=text(first(seen, "sessionId", "session_id")),
        beside=opened(seen.get("metadata")),
    )


def _of_opentelemetry(span: Row) -> Span:
    """In OTLP's JSON, as the SDK's console exporter prints it, or as Phoenix exports it."""
    ids, has = row(span.get("context")) | span, _attributes(span)
    source, tool = _source_and_tool(has, text(span.get("name")))
    given, result = first(has, *_GIVEN), first(has, *_RESULTS)
    if not tool:
        given = has.get("gen_ai.input.messages") or _list(has, "llm.input_messages") or given
        result = has.get("gen_ai.output.messages") or _list(has, "llm.output_messages") or result
        if system := has.get("gen_ai.system_instructions"):
            given = {"system": system, "messages": given}
    return Span(
        source=source,
        trace=text(first(ids, "traceId", "trace_id")).removeprefix("0x"),
        id=text(first(ids, "spanId", "span_id")),
        parent=text(first(span, "parentSpanId", "parent_span_id", "parent_id")),
        began_ns=_time(first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time")) or 0,
        ended_ns=_time(first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
        tool=tool,
        call_id=text(first(has, "gen_ai.tool.call.id", "tool.id", "tool_call.id")),
        given=given,
        result=result,
        error=_error(span, has),
        session=text(first(has, *_SESSIONS)),
        beside=has,
    )


def _source_and_tool(has: Row, name: str) -> tuple[Source | None, str]:
    operation = has.get("gen_ai.operation.name")
    if operation == "execute_tool" or (not operation and "gen_ai.tool.name" in has):
        named = text(has.get("gen_ai.tool.name"))
        return "OpenTelemetry GenAI", named or name.removeprefix("execute_tool ")
    if kind := text(has.get("openinference.span.kind")).upper():
        return "OpenInference", (text(has.get("tool.name")) or name) if kind == "TOOL" else ""
    if kind := text(has.get("langfuse.observation.type")).upper():
        return "Langfuse", name if kind == "TOOL" else ""
    return "OpenTelemetry GenAI" if any(key.startswith("gen_ai.") for key in has) else None, ""


def _error(span: Row, has: Row) -> str | None:
    status = row(span.get("status")) or {"code": first(span, "status_code", "status")}
    failed = text(first(status, "code", "status_code")).upper().endswith(("ERROR", "2"))
    if not failed and "error.type" not in has and has.get("langfuse.observation.level") != "ERROR":
        return None
    for event in reversed(rows(span.get("events"))):
        thrown = _attributes(event)
        if message := thrown.get("exception.message"):
            return ": ".join(filter(None, (text(thrown.get("exception.type")), text(message))))
    said = first(status, "message", "description") or span.get("status_message")
    said = said or has.get("langfuse.observation.status_message")
    return ": ".join(filter(None, (text(has.get("error.type")), text(said))))


def _attributes(holder: Row) -> Row:
    given = holder.get("attributes")
    found = _of_pairs(given) if isinstance(given, list) else _flat(row(given))
    if "span_kind" in holder:
        found.setdefault("openinference.span.kind", holder["span_kind"])
    return {key: value for key, value in found.items() if value != _HIDDEN}


def _flat(attributes: Row, above: str = "") -> Row:
    """Some stores nest attributes at the dots of their names."""
    found: Row = {}
    for key, value in attributes.items():
        found[above + key] = value
        if isinstance(value, dict):
            found |= _flat(value, f"{above}{key}.")
    return found


def _of_pairs(pairs: Json) -> Row:
    return {text(pair.get("key")): _any_value(pair.get("value")) for pair in rows(pairs)}


def _any_value(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    kind, held = next(iter(value.items()), ("", None))
    if kind.startswith("kvlist"):
        return _of_pairs(row(held).get("values"))
    if kind.startswith("array"):
        return [_any_value(item) for item in rows(row(held).get("values"))]
    with suppress(ValueError):  # OTLP's JSON writes an integer as text
        return int(text(held)) if kind.startswith("int") else held
    return held


def _list(has: Row, name: str) -> Json:
    """OpenInference flattens its messages, as in `llm.input_messages.0.message.role`."""
    flat = {key[len(name) :]: value for key, value in has.items() if key.startswith(name)}
    return [_unflattened(item) for item in rows(has.get(name))] or _nested(flat)


def _nested(flat: Row) -> list[Row]:
    """The items of a list, from keys such as `.0.message.role`."""
    items: dict[int, Row] = {}
    for key, value in flat.items():
        if found := _INDEXED.match(key):
            items.setdefault(int(found[1]), {})[key[found.end() :]] = value
    return [_unflattened(items[number]) for number in sorted(items)]


def _unflattened(flat: Row) -> Row:
    groups: dict[str, Row] = {}
    record: Row = {}
    for key, value in flat.items():
        head, dot, rest = key.partition(".")
        if dot:
            groups.setdefault(head, {})[rest] = value
        else:
            record[key] = value
    for head, group in groups.items():
        record[head] = _nested({f".{k}": v for k, v in group.items()}) or _unflattened(group)
    return record


def _time(value: Json) -> int | None:
    """Nanoseconds since 1970, from ISO text or from a count in any usual unit."""
    with suppress(ValueError, OverflowError):
        count = int(value) if isinstance(value, str) and value.isdecimal() else value
        if isinstance(count, int | float) and count > 0:
            scale = next((10**n for n in (9, 6, 3) if count * 10**n < 10**20), 1)
            return int(count * scale)
        moment = datetime.fromisoformat(text(value))
        since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
        return since // timedelta(microseconds=1) * 1000
    return None
