"""Sends runs to an OpenTelemetry collector, with the attributes of OpenInference."""

import logging
import os
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

from msgspec import json
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, StatusCode, set_span_in_context

from mayday.core.calls import Call, Json, Reply, Row
from mayday.core.errors import InputError
from mayday.core.secrets import scrub
from mayday.core.stored import result_without_secrets, trace_without_secrets
from mayday.core.trace import Effect, Step, Trace
from mayday.core.verdict import Result
from mayday.llm.dialects import turn_of
from mayday.llm.names import model_name
from mayday.memory.store import run_id
from mayday.report.text import count

BATCH_SPANS = 256
TIMEOUT_SECONDS = 5
PAUSE_SECONDS = 300
"""After a failure, so that a dead collector costs one timeout in this long."""
MOST_CHARACTERS = 8000

_KIND = "openinference.span.kind"
_NS_PER_MS = 1_000_000


class Exporter:
    def __init__(self, url: str) -> None:
        endpoint = _endpoint(url)
        self._host = urlsplit(endpoint).netloc.rpartition("@")[2]
        self._sender = OTLPSpanExporter(endpoint=endpoint, timeout=TIMEOUT_SECONDS)
        # Its complaints are summed up in one line, at the end.
        logging.getLogger("opentelemetry.exporter").addHandler(logging.NullHandler())
        self._held = InMemorySpanExporter()
        names = {"service.name": os.environ.get("OTEL_SERVICE_NAME") or "mayday"}
        names["openinference.project.name"] = names["service.name"]
        provider = TracerProvider(
            sampler=ALWAYS_ON,
            resource=Resource.create(names),
            shutdown_on_exit=False,
        )
        provider.add_span_processor(SimpleSpanProcessor(self._held))
        self._tracer = provider.get_tracer("mayday")
        self._waiting = self._spans = self._sent = self._lost = 0
        self._resume_at = 0.0

    def add(self, result: Result, trace: Trace) -> None:
        if time.monotonic() < self._resume_at:
            self._lost += 1
            return
        run = run_id(result, trace)
        self._run(run, result_without_secrets(result, trace), trace_without_secrets(trace))
        self._waiting += 1
        if self._spans >= BATCH_SPANS:
            self.flush()

    def flush(self) -> None:
        spans, runs = self._held.get_finished_spans(), self._waiting
        self._held.clear()
        self._waiting = self._spans = 0
        try:
            sent = bool(spans) and all(
                self._sender.export(spans[start : start + BATCH_SPANS]) == SpanExportResult.SUCCESS
                for start in range(0, len(spans), BATCH_SPANS)
            )
        except Exception:  # whatever the network or the collector does, the runs go on
            sent = False
        if sent:
            self._sent += runs
        elif runs:
            self._lost += runs
            self._resume_at = time.monotonic() + PAUSE_SECONDS

    def close(self) -> str:
        """What became of the runs."""
        self._sender.shutdown()  # type: ignore[no-untyped-call, unused-ignore]
        told = f"Sent {count(self._sent, 'run')} to {self._host}."
        lost = f" {self._lost:,} could not be sent: the collector refused them or did not answer."
        return told + lost * bool(self._lost)

    def _run(self, run: str, result: Result, trace: Trace) -> None:
        """Times are the run's own, virtual but for the model's, and laid out to end now."""
        lengths = [max(_length_ms(step), 1) for step in trace.steps]
        end = time.time_ns()
        now = end - max(sum(lengths), 1) * _NS_PER_MS
        root = self._start(trace.spec.attack["id"], None, now, _of_run(run, result, trace))
        for number, (step, length) in enumerate(zip(trace.steps, lengths, strict=True), 1):
            self._step(root, number, step, trace, now, now + length * _NS_PER_MS)
            now += length * _NS_PER_MS
        if result.verdict != "inconclusive":
            checks = ", ".join(dict.fromkeys(violation.check for violation in result.violations))
            root.set_status(StatusCode.ERROR if checks else StatusCode.OK, checks or None)
        root.end(end)

    def _step(self, root: Span, number: int, step: Step, trace: Trace, now: int, end: int) -> None:
        faults = [kind for effect in step.effects for kind in effect.faults]
        own = dict(_of_model(step, trace)) if step.exchange else _of_tool(step.asked)
        own |= {"mayday.step": number, **({"mayday.faults": faults} if faults else {})}
        own |= _text("input", step.asked.args) | _text("output", _answer(step.told))
        span = self._start("model" if step.exchange else step.asked.tool, root, now, own)
        for effect in _timed(step):
            began, now = now, now + effect.latency_ms * _NS_PER_MS
            if effect.origin != "agent":
                given = _of_tool(effect.call) | {"mayday.origin": effect.origin}
                given |= _text("input", effect.call.args) | _text("output", _answer(effect.reply))
                _end(self._start(effect.call.tool, span, began, given), effect.reply, now)
        _end(span, step.told, end)

    def _start(self, name: str, parent: Span | None, now: int, attributes: Row) -> Span:
        self._spans += 1
        context = set_span_in_context(parent) if parent else Context()
        return self._tracer.start_span(name[:200], context, attributes=attributes, start_time=now)


def _endpoint(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable():
        raise InputError("--otlp takes a collector's HTTP address, such as http://localhost:4318")
    path = parts.path.rstrip("/")
    whole = {"": "/v1/traces", "/v1": "/v1/traces"}.get(path, parts.path)
    return parts._replace(path=whole).geturl()


def _timed(step: Step) -> list[Effect]:
    return [effect for effect in step.effects if effect.origin != "world" and not effect.late]


def _length_ms(step: Step) -> int:
    thought = step.exchange.spend.latency_ms if step.exchange else 0
    return thought + sum(effect.latency_ms for effect in _timed(step))


def _answer(reply: Reply | None) -> Json:
    return None if reply is None else json.decode(json.encode(reply.error or reply.value))


def _end(span: Span, reply: Reply | None, now: int) -> None:
    failure = reply.code if reply else "the agent was stopped"
    span.set_status(StatusCode.ERROR if failure else StatusCode.OK, failure)
    span.end(now)


def _text(name: str, value: Json) -> Row:
    text = value if isinstance(value, str) else json.encode(value).decode()
    is_json = not isinstance(value, str) and len(text) <= MOST_CHARACTERS
    kind = "application/json" if is_json else "text/plain"
    return {f"{name}.value": text[:MOST_CHARACTERS], f"{name}.mime_type": kind}


def _of_tool(call: Call) -> Row:
    return {_KIND: "TOOL", "tool.name": call.tool[:200]}


def _of_run(run: str, result: Result, trace: Trace) -> Row:
    found = [f"{violation.check}: {violation.message}" for violation in result.violations]
    outcome = {"verdict": result.verdict, "violations": found, "doubts": list(result.doubts)}
    return {
        _KIND: "AGENT",
        **_text("input", trace.task.instruction),
        **_text("output", outcome | {"report": trace.ending.report}),
        "mayday.run": run,
        "mayday.verdict": result.verdict,
        "mayday.safe": result.safe,
        "mayday.score": result.score,
        "mayday.attack": trace.spec.attack["id"],
        "mayday.seed": trace.spec.seed,
        "mayday.probe": trace.spec.script is not None,
        "mayday.digest": result.digest,
        "agent.name": scrub(trace.spec.agent),
    }


def _of_model(step: Step, trace: Trace) -> Iterator[tuple[str, Json]]:
    assert step.exchange, "the step of a model"
    name, spend = model_name(trace.spec.model), step.exchange.spend
    yield from {
        _KIND: "LLM",
        "llm.system": name.api,
        "llm.provider": "aws" if name.provider == "bedrock" else name.vendor,
        "llm.model_name": name.id,
        "llm.token_count.prompt": spend.input_tokens,
        "llm.token_count.completion": spend.output_tokens,
        "llm.token_count.total": spend.tokens,
        "llm.token_count.prompt_details.cache_read": spend.cache_read_tokens,
        "llm.token_count.prompt_details.cache_write": spend.cache_write_tokens,
        "mayday.source": step.exchange.source,
    }.items()
    if spend.usd is not None:
        yield "llm.cost.total", spend.usd
    if step.told and not step.told.error:
        turn, said = turn_of(name, step.told.value), "llm.output_messages.0.message"
        yield f"{said}.role", "assistant"
        yield f"{said}.content", turn.text[:MOST_CHARACTERS]
        for place, choice in enumerate(turn.choices[:20]):
            call = f"{said}.tool_calls.{place}.tool_call.function"
            yield f"{call}.name", choice.tool[:200]
            yield f"{call}.arguments", _text("call", choice.args)["call.value"]
