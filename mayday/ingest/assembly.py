"""Puts the spans of one trace together as a run. They may come in any order, and from any file."""

from collections import Counter
from dataclasses import dataclass, field, replace

from msgspec import json

from mayday.core.calls import Call, Json, Reply, Row
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.ingest.messages import Item, LoggedCall, LoggedText, items_in, steps_of, words_of
from mayday.ingest.runs import IngestedRun, IngestedStep
from mayday.ingest.spans import Source, Span
from mayday.ingest.values import (
    arguments_of,
    error_of,
    first,
    opened,
    reply_of,
    row,
    text,
    tool_message,
)

_SWITCH_ON: dict[Source, str] = {
    "OpenTelemetry GenAI": "switch on the capture of content, so that execute_tool spans have "
    "gen_ai.tool.call.arguments: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY "
    "and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, or in pydantic-ai "
    "include_content=True",
    "OpenInference": "tool spans need input.value: unset OPENINFERENCE_HIDE_INPUTS and "
    "OPENINFERENCE_HIDE_OUTPUTS, and hide_inputs and hide_outputs in the TraceConfig",
    "LangSmith": "unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS, and export the fields "
    "inputs and outputs",
    "Langfuse": "export the field group io, and leave capture_input and capture_output on",
}
_CUT_SHORT = (
    "their tools' arguments are cut short; raise the tracer's limit on a value's length, such as "
    "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
)
_SPAN_BYTES = 100
"""What is kept of any span: its id and its parent's."""


class LeftOut(Exception):
    """Why a run cannot be used, and how to mend that. It is said once of all such runs."""


@dataclass
class Assembly:
    name: str
    secrets: Secrets
    source: Source | None = None
    """None until a span is about an agent."""
    conversation: list[Item] = field(default_factory=list)
    """The longest that any span holds."""
    _session: str = ""
    _parents: dict[str, str] = field(default_factory=dict)
    _tools: list[Span] = field(default_factory=list)
    _asked: dict[str, tuple[int, IngestedStep]] = field(default_factory=dict)
    """The calls that models made, each with the start of the first span that shows it."""
    _root_input: str = ""
    _conversation_bytes: int = 0

    @property
    def has_tool_spans(self) -> bool:
        return bool(self._tools)

    def add(self, span: Span) -> int:
        """Gives the number of bytes more that are now held."""
        if span.id and span.id in self._parents:  # exports overlap
            return 0
        self._parents[span.id] = span.parent
        self._session = self._session or span.session
        self.source = self.source or span.source
        if span.tool:
            self._tools.append(replace(span, beside=None))
            return _SPAN_BYTES + len(json.encode([span.given, span.result, span.error]))
        return _SPAN_BYTES + (self._hear(span) if span.source else 0)

    def _hear(self, span: Span) -> int:
        given = list(items_in(span.given, "user" * (not span.parent)))
        result = list(items_in(span.result, "assistant"))
        # A graph's output is its whole state, which begins with its input.
        items = result if given and result[: len(given)] == given else given + result
        items = [
            item for item in items if not isinstance(item, LoggedCall) or item.args is not None
        ]
        grown, seen = 0, Counter[str]()
        if not span.parent and not self._root_input:
            values = list(row(span.given).values())
            self._root_input = text(values[0] if len(values) == 1 else span.given)
            grown += len(self._root_input)
        for step in steps_of(items):
            seen[call := content_hash(step.call_id, step.call)] += 1
            began, known = self._asked.get(key := f"{call} {seen[call]}", (span.began_ns, None))
            if not known or not known.reply:
                grown += len(json.encode([step.call, step.reply]))
            kept = known if known and known.reply else step
            self._asked[key] = (min(began, span.began_ns), kept)
        if _rank(items) > _rank(self.conversation):
            size = len(json.encode(items))
            grown += size - self._conversation_bytes
            self.conversation, self._conversation_bytes = items, size
        return grown

    def run(self) -> IngestedRun:
        """Raises `LeftOut` if its calls' arguments are unknown."""
        words = words_of(self.conversation)
        if not words.user and self._root_input:
            words = replace(words, user=(self._root_input,))
        ordered = sorted(self._asked.values(), key=lambda one: (one[0], one[1].began_ns))
        asked = [step for _, step in ordered]
        if not self._tools and not asked and not words.user:
            raise LeftOut(f"they hold no call and no message; {_advice(self.source)}")
        if not self._tools:
            in_turn = (replace(step, began_ns=n, ended_ns=n) for n, step in enumerate(asked))
            return IngestedRun(self.name, tuple(in_turn), words, secrets=self.secrets)
        spans = self._distinct_tools()
        by_id = {(step.call.tool, step.call_id): step for step in asked}
        pairs = [(span, by_id.get((span.tool, _call_id(span)))) for span in spans]
        # A call with no arguments may have none recorded, but then the rest of the trace is there.
        is_hidden = all(span.given is None for span in spans) and not (
            words.user and any(span.result is not None for span in spans)
        )
        if is_hidden and not all(step for _, step in pairs):
            raise LeftOut(f"their tools' spans have no arguments; {_advice(spans[0].source)}")
        steps = tuple(_step(span, step, asked) for span, step in pairs)
        return IngestedRun(self.name, steps, words, self._session, self.secrets)

    def _distinct_tools(self) -> list[Span]:
        """One call may have two spans: the client's and the server's, or two tracers'."""
        by_id = {span.id: span for span in self._tools}
        siblings = Counter((span.parent, span.tool) for span in self._tools)
        doubles: set[int] = set()
        for span in self._tools:
            above, passed = span.parent, {""}
            while above not in passed and above not in by_id:
                passed.add(above)
                above = self._parents.get(above, "")
            outer = by_id.get(above) if above else None
            if outer and outer is not span and outer.tool == span.tool:
                # The outer one holds what the agent was told, unless it hides several tries.
                tries = siblings[span.parent, span.tool]
                doubles.add(id(outer if tries > 1 or outer.given is None else span))
        kept: list[Span] = []
        busy_until: dict[tuple[str, str], int] = {}
        for span in sorted(self._tools, key=lambda one: (one.began_ns, one.ended_ns or 0)):
            call = (span.tool, span.call_id)
            if id(span) in doubles or (span.call_id and span.began_ns < busy_until.get(call, 0)):
                continue
            busy_until[call] = span.ended_ns or 0
            kept.append(span)
        return kept or self._tools[:1]


def _advice(source: Source | None) -> str:
    return _SWITCH_ON[source or "OpenTelemetry GenAI"]


def _rank(items: list[Item]) -> tuple[bool, int]:
    return any(isinstance(item, LoggedText) and item.role == "user" for item in items), len(items)


def _call_id(span: Span) -> str:
    return span.call_id or text(first(tool_message(opened(span.result)) or {}, "tool_call_id"))


def _step(span: Span, same: IngestedStep | None, asked: list[IngestedStep]) -> IngestedStep:
    """`same` is this call as the model's messages show it, which fills in what the span lacks."""
    given = arguments_of(span.given)
    if not isinstance(given, dict):
        given = same.call.args if same else _named(span.tool, given, asked)
    reply: Reply | None
    if span.error is not None:
        reply = error_of(span.error or text(span.result), given)
    elif span.result is not None:
        reply = reply_of(span.result, given)
    elif same and same.reply:
        reply = same.reply
    else:
        reply = None if span.began_ns and not span.ended_ns else Reply()
    return IngestedStep(
        Call(span.tool, given), reply, span.began_ns, span.ended_ns or span.began_ns
    )


def _named(tool: str, value: Json, asked: list[IngestedStep]) -> Row:
    """OpenInference records the value of a lone argument, and not its name."""
    if value is None:
        return {}
    if isinstance(value, str) and value.lstrip().startswith("{"):
        raise LeftOut(_CUT_SHORT)
    lone = (step.call.args for step in asked if step.call.tool == tool and len(step.call.args) == 1)
    return next((args for args in lone if text(*args.values()) == text(value)), {"input": value})
