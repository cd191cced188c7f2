"""Reads files into runs, and keeps no more of them than the runs need."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import json

from mayday.core.calls import Json
from mayday.core.errors import InputError
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.ingest.assembly import Assembly, LeftOut
from mayday.ingest.conversations import Conversations
from mayday.ingest.files import FileRecord, records
from mayday.ingest.messages import (
    Item,
    LoggedResult,
    is_message,
    items_in,
    links_of,
    steps_of,
    words_of,
)
from mayday.ingest.runs import IngestedRun
from mayday.ingest.spans import Span, spans_in
from mayday.recording.session import MAX_STEPS, MAX_VALUE_BYTES
from mayday.recording.values import MAX_DEPTH, too_deep
from mayday.report.text import count
from mayday.sdk.task_files import MAX_TASKS

MAX_RUNS = MAX_TASKS
MAX_HELD_BYTES = 256 * 2**20
_TRACE_BYTES = 500
"""What a trace costs before it has a span."""
_SUFFIXES = re.compile(r"(?:\.(?:json|jsonl|ndjson|parquet))?(?:\.gz)?$", re.IGNORECASE)
_FORMATS = (
    "OpenTelemetry GenAI or OpenInference spans, a LangSmith or Langfuse export, "
    "or OpenAI or Anthropic messages"
)
_FEWER = "give fewer files, or export a shorter time"


@dataclass(frozen=True)
class Found:
    runs: list[IngestedRun]
    notes: list[str]
    """What was passed over or left out, and why."""


def read(paths: Iterable[Path], secrets: Sequence[str] = ()) -> Found:
    """Raises `InputError` for a file that cannot be read, and if no run can be used."""
    reader = _Reader(secrets)
    for path in {path.resolve(): path for path in paths}.values():
        reader.read(path)
    return reader.found()


class _Reader:
    def __init__(self, secrets: Sequence[str]) -> None:
        self._secrets = secrets
        self._sieve = Secrets()
        self._traces: dict[str, Assembly] = {}
        self._talks = Conversations()
        self._agents = self._held = 0
        self._notes: list[str] = []

    def read(self, path: Path) -> None:
        known, pending_bytes, strange = 0, 0, list[int]()
        messages: list[Item] = []
        opening = record = FileRecord(None, 1)
        try:
            for record in records(path):
                if messages and record.array != opening.array:
                    self._add_conversation(messages, path, opening)
                    messages, pending_bytes = [], 0
                if is_message(record.value):  # one of an array of them, or of a file of them
                    opening = opening if messages else record
                    messages += items_in(record.value)
                    pending_bytes += len(json.encode(record.value))
                elif not self._add_record(record, path):
                    strange += [record.line] * (not _is_thought(record.value))
                    continue
                known += 1
                self._check_limits(path, record, pending_bytes)
            if messages:
                self._add_conversation(messages, path, opening)
                self._check_limits(path, record)
        except RecursionError:
            raise InputError(f"{path}:{record.line}: this record is nested too deeply") from None
        if not known:
            raise InputError(f"{path}: there is no trace in it; give {_FORMATS}")
        if strange:
            passed = f"passed over {count(len(strange), 'record')} of no known form"
            self._notes.append(f"{path}:{strange[0]}: {passed}")

    def _add_record(self, record: FileRecord, path: Path) -> bool:
        if spans := list(spans_in(record.value)):
            for span in spans:
                self._add_span(span)
            return True
        items = list(items_in(record.value))
        if items:
            before, reply_id = links_of(record.value)
            self._add_conversation([*self._talks.up_to(before), *items], path, record, reply_id)
        return bool(items)

    def _add_span(self, span: Span) -> None:
        name = span.trace or span.id
        if name not in self._traces:
            self._traces[name] = Assembly(_plain_name(name), Secrets(self._secrets))
            self._held += _TRACE_BYTES
        trace = self._traces[name]
        self._agents += span.source is not None and trace.source is None
        self._held += trace.add(span)
        self._learn(trace.secrets, span.beside)

    def _add_conversation(
        self, items: list[Item], path: Path, record: FileRecord, reply_id: str = ""
    ) -> None:
        steps, words = tuple(steps_of(items)), words_of(items)
        mark = content_hash(record.line, record.array, items)[:8]
        name = _plain_name(f"{_SUFFIXES.sub('', path.name)[:40]}-{mark}")
        stray = sum(isinstance(item, LoggedResult) for item in items) - sum(
            bool(s.reply) for s in steps
        )
        run = IngestedRun(name, steps, words, secrets=Secrets(self._secrets), stray_results=stray)
        if isinstance(record.value, dict):  # a logged request may have its headers beside it
            self._learn(run.secrets, [record.value.get(key) for key in ("headers", "metadata")])
        self._talks.add(items, run, reply_id)

    def _learn(self, secrets: Secrets, value: Json) -> None:
        if self._sieve.suspects(json.encode(value)):
            secrets.learn(value)

    def _check_limits(self, path: Path, record: FileRecord, pending_bytes: int = 0) -> None:
        if self._agents + len(self._talks) > MAX_RUNS:
            limit = f"there are too many runs; the limit is {MAX_RUNS:,}"
        elif self._held + self._talks.size_bytes + pending_bytes > MAX_HELD_BYTES:
            limit = f"the calls and messages are over the limit of {MAX_HELD_BYTES >> 20} MiB"
        else:
            return
        raise InputError(f"{path}:{record.line}: {limit}; {_FEWER}")

    def found(self) -> Found:
        runs: list[IngestedRun] = []
        left_out: dict[str, list[str]] = {}
        for trace in (one for one in self._traces.values() if one.source):
            try:
                run = trace.run()
            except LeftOut as why:
                left_out.setdefault(str(why), []).append(trace.name)
                continue
            if trace.has_tool_spans:
                runs.append(run)
            else:
                self._talks.add(trace.conversation, run)
        usable = []
        for run in _named_apart([*runs, *self._talks.runs()]):
            if why_not := _unusable(run):
                left_out.setdefault(why_not, []).append(run.name)
            else:
                usable.append(run)
        lost = [
            f"{count(len(names), 'run')} left out, such as {names[0]}: {why}"
            for why, names in left_out.items()
        ]
        if not usable:
            raise InputError("; ".join(lost) or f"no span is about an agent; give {_FORMATS}")
        if gaps := [run.name for run in usable if run.stray_results]:
            lost.append(
                f"calls are missing from {count(len(gaps), 'run')}, such as {gaps[0]}: a tool's "
                "result follows no assistant's call with its id; was the history trimmed?"
            )
        return Found(usable, [*self._notes, *lost])


def _is_thought(value: Json) -> bool:
    return isinstance(value, dict) and value.get("type") == "reasoning"


def _plain_name(name: str) -> str:
    """It becomes the name of a file."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:64] or "run"


def _named_apart(runs: Sequence[IngestedRun]) -> Iterator[IngestedRun]:
    seen = Counter[str]()
    for run in runs:
        seen[run.name.lower()] += 1
        number = seen[run.name.lower()]
        yield run if number == 1 else replace(run, name=f"{run.name}.{number}")


def _unusable(run: IngestedRun) -> str | None:
    if not run.steps and not run.words.user:
        return (
            "they hold no call and no request of a user's; where the provider keeps the history, "
            'log each exchange as {"request": …, "response": …}'
        )
    if len(run.steps) >= MAX_STEPS or len(json.encode(run.steps)) > MAX_VALUE_BYTES:
        return f"a recording holds at most {MAX_STEPS:,} steps and {MAX_VALUE_BYTES >> 20} MiB"
    values = ([step.call.args, step.reply and step.reply.value] for step in run.steps)
    if any(too_deep(value, MAX_DEPTH + 1) for value in values):
        return f"a value is nested more than {MAX_DEPTH} deep"
    return None
