"""Completes the tools' descriptions from clean calls: shapes, tables, keys, ids and prose."""

import re
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO

from mayday.attack.instance import concrete
from mayday.core import paths
from mayday.core.calls import Json, Row, listed
from mayday.core.errors import InputError
from mayday.core.shapes import is_prose, with_arguments, with_replies
from mayday.core.tasks import TASK_IN_SETUP, is_reference, references
from mayday.core.tools import BARE, Field, Tool
from mayday.core.trace import Trace
from mayday.core.world import World
from mayday.sdk.declared import Declared, DeclaredTool
from mayday.sdk.describing import with_reply_settings
from mayday.sdk.evidence import ShapeEvidence
from mayday.sdk.hints import ANY_ID, Vocabulary
from mayday.sdk.pages import with_field
from mayday.sdk.sampling import Sampler, SampleRun, most_telling, plays_of

_MAY_BE_IDS = ("code", "integer", "value", "json")
_ID_IN_ROUTE = re.compile(r"/([\w-]+)/\{(id\d*)\}")


class Inference:
    """It uses training tasks only, and gives the same descriptions in every process."""

    def __init__(self, declared: Declared, words: Vocabulary, tools: dict[str, Tool]) -> None:
        """`tools` is completed in place, since the books and the checks hold on to it."""
        self._said = {one.name: one for one in declared._tools}
        self._words, self._tools, self._hinted = words, tools, dict(tools)

    def __call__(self, world: World, runs: Sequence[Trace]) -> dict[str, Tool]:
        """The descriptions, from the state, the tasks' calls and these fault-free runs."""
        evidence = ShapeEvidence(self._words)
        sampler = Sampler(replace(world, tools=tuple(self._hinted.values())), evidence)
        for tool in self._hinted.values():
            evidence.takes |= _ids_in_route(tool, self._words)
        plays = plays_of(task for task in world.tasks.values() if task.split == "train")
        plays += [self._heard(world, run, evidence) for run in runs if _is_for_training(run)]
        for call in (call for play in plays for call in play.calls):
            evidence.arguments[call.tool].append(call.args)
        with redirect_stdout(StringIO()):  # what tools print would spoil the output of --json
            sampler.survey()
            for play in most_telling(plays):
                sampler.play(play)
        tools = {}
        for name, tool in self._hinted.items():
            said = self._said.get(name) or DeclaredTool(name=name, function=None, writes=False)
            try:
                tools[name] = _Completion(said, self._words, evidence).of(tool)
            except InputError as error:
                raise InputError(f"the tool {name}: {error}") from None
        if not runs:
            self._tools.update(tools)
        return tools

    def _heard(self, world: World, run: Trace, evidence: ShapeEvidence) -> SampleRun:
        """Take in what a run showed. It is played again for the reads that its agent left out."""
        effects = [e for e in run.effects() if e.call.tool in self._hinted and not e.reply.error]
        evidence.add_state(run.start)
        for effect in effects:
            evidence.add_reply(effect.call, effect.reply)
            evidence.add_changes(effect.changes)
            if effect.changes and self._hinted[effect.call.tool].effect == "read":
                evidence.marking.add(effect.call.tool)
        setup = concrete(run.spec.attack, run.spec.seed, world).get("setup", {})
        task = {TASK_IN_SETUP: run.listed.id} if run.listed else {}
        return SampleRun(setup | task, run.spec.seed, [effect.call for effect in effects])


def _ids_in_route(tool: Tool, words: Vocabulary) -> dict[tuple[str, str], str]:
    """`/bills/{id}` says which table the id is of, as a small number by itself cannot."""
    placed = _ID_IN_ROUTE.findall(tool.http.path) if tool.http else ()
    tables = ((name, words.table_called(part.replace("-", "_"))) for part, name in placed)
    return {(tool.name, name): table for name, table in tables if table}


def _is_for_training(run: Trace) -> bool:
    return not run.aims and (run.listed is None or run.listed.split == "train")


class _Completion:
    """Of one tool. What is declared always stands."""

    def __init__(self, said: DeclaredTool, words: Vocabulary, evidence: ShapeEvidence) -> None:
        self._said, self._evidence = said, evidence
        self._words = replace(words, ids={**words.ids, **said.ids})

    def of(self, tool: Tool) -> Tool:
        evidence, said = self._evidence, self._said
        given = evidence.arguments[tool.name]
        plain = [{n: v for n, v in args.items() if not any(references(v))} for args in given]
        args = self._fields(with_arguments(tool, plain).args, given, "", tool)
        tool = replace(tool, args=args, marks=tool.marks or tool.name in evidence.marking)
        replies = [value for value in evidence.replies[tool.name] if value not in (None, "")]
        if tool.effect == "write":  # a word of thanks says nothing that a guard could use
            replies = [value for value in replies if isinstance(value, dict | list)]
        if not replies:
            return replace(tool, reply=self._fields(tool.reply, [], "", None))
        # A table's columns stand in for an open reply only until the reply proves to be otherwise.
        misread = said.shows and not all(map(tool.is_sound, replies))
        if misread or (all(f.inferred for f in tool.reply.values()) and self._has_rows(replies)):
            tool = replace(tool, reply={}, shows="")
        tool = with_replies(tool, replies)
        records = [value for value in map(tool.opened, replies) if isinstance(value, dict)]
        whole = self._rows(tool.record, records, "", tool.effect == "read")
        tool = replace(tool, reply=whole.fields, shows=whole.of)
        if any(spec.inferred for spec in tool.record.by_path.values()):
            tool = self._with_settings(tool)
        if tool.paging and not (said.paging or tool.paging.key) and tool.name in evidence.unpaged:
            tool = replace(tool, paging=None)
        if tool.paging and not said.paging and tool.name in evidence.miscounted:
            tool = replace(tool, paging=replace(tool.paging, total=None))
        return tool

    def _has_rows(self, replies: Sequence[Json]) -> bool:
        """Whether the replies show enough to hold a declared paging to."""
        is_row = (paths.EACH_ITEM in path for one in replies for path, _ in paths.leaves(one))
        return not self._said.paging or any(is_row)

    def _with_settings(self, tool: Tool) -> Tool:
        """A declared field that no reply held, such as the next page's cursor, may yet come."""
        named = [path for what, path in (self._said.paging or {}).items() if what == "next"]
        for path in (*named, *filter(None, [self._said.observed_at])):
            if not any(paths.ends_with(known, path) for known in tool.record.by_path):
                absent = Field("json", optional=True, inferred=True)
                tool = replace(tool, reply=with_field(tool.reply, path, absent))
        return with_reply_settings(replace(self._said, ids={}), tool, self._words)

    def _rows(self, spec: Field, rows: list[Row], at: str, may_show: bool = True) -> Field:
        """A record or a list of rows, with its table and its key."""
        fields = self._fields(spec.fields, rows, at, None)
        if BARE in fields or (spec.key and spec.of and spec.of == self._said.shows):
            return replace(spec, fields=fields)
        table, key = self._evidence.table_shown(rows) if may_show else ("", "")
        if spec.of and spec.key:
            # The name of its type said which table. Two tables may hold rows of one type.
            if key != spec.key or key not in fields:
                return replace(spec, fields=fields)
            return replace(spec, of=table, fields=fields | {key: _as_id(fields[key], table)})
        if spec.type == "record" and not key and (len(paths.steps(at)) > 1 or len(fields) < 2):
            table = ""  # a part of a row, such as an amount with its currency
        inner = [f.of for f in fields.values() if f.type == "record" and f.key]
        if not at and not table and may_show and len(inner) == 1:
            table = inner[0]  # an envelope
        if not (table or key) and "id" in fields and _are_distinct(rows, "id"):
            key = "id" if fields["id"].inferred and fields["id"].type in _MAY_BE_IDS else ""
        if key in fields and not fields[key].many:
            made = _as_id(fields[key], table)
            fields = {key: made, **fields} | {key: made}
        keyed = bool(key) or (spec.keyed and not spec.inferred)
        return replace(spec, of=spec.of or table, fields=fields, keyed=keyed)

    def _fields(
        self, fields: Mapping[str, Field], rows: Sequence[Row], at: str, taker: Tool | None
    ) -> dict[str, Field]:
        """`taker` is the tool whose arguments these are. Without it they are a reply's."""
        made = {}
        for name, spec in fields.items():
            path = paths.joined(at, name)
            values = [v for row in rows if (v := row.get(name)) is not None and not is_reference(v)]
            if not spec.fields:
                made[name] = self._leaf(spec, [i for v in values for i in listed(v)], path, taker)
                continue
            path += {"rows": paths.EACH_ITEM, "map": paths.EACH_VALUE}.get(spec.type, "")
            inner = _rows_in(spec, values)
            if taker:
                made[name] = replace(spec, fields=self._fields(spec.fields, inner, path, taker))
            else:
                made[name] = self._rows(spec, inner, path)
        return made

    def _leaf(self, spec: Field, values: list[Json], path: str, taker: Tool | None) -> Field:
        evidence, words, name = self._evidence, self._words, paths.last_name(path)
        if taker and path in (taker.idempotency, taker.precondition):
            return spec
        if spec.inferred and not taker and path in evidence.unsteady[self._said.name]:
            return replace(spec, volatile=True)
        if declared := words.declared_type(path):
            return replace(spec, type=declared) if spec.inferred else spec
        if any(isinstance(value, dict | list) for value in values):
            return spec
        if spec.inferred and spec.type != "text" and (table := words.table_named_by(path)):
            return _as_id(spec, table)
        guessed = not values and name != "id"
        values = evidence.columns.get(name, []) if guessed else values
        if spec.type in _MAY_BE_IDS and (table := self._table(values, path, taker, guessed)):
            if spec.type != "json":
                return _as_id(spec, table)
            if taker and not spec.schema:  # it has no hint, so it may be one id or several
                return replace(_as_id(spec, table), inferred=True, offered={"description": ""})
        texts = [value for value in values if isinstance(value, str)]
        # An argument that keeps to a few phrases is a choice. A reply is just read many times.
        texts = texts if taker else list(dict.fromkeys(texts))
        return replace(spec, type="text") if spec.type == "code" and is_prose(path, texts) else spec

    def _table(self, values: list[Json], path: str, taker: Tool | None, guessed: bool) -> str:
        """`guessed` says that the values are those of columns of the same name."""
        evidence = self._evidence
        if taker and (table := evidence.takes.get((taker.name, path))):
            return table
        if values:
            return evidence.table_of_ids(path, values)
        table = evidence.table_hinted_by(path) if taker and guessed else ""
        return table if table and evidence.has_keys(table) else ""


def _as_id(spec: Field, table: str) -> Field:
    if spec.type == "id":
        return replace(spec, of=table or spec.of)
    schemas = {"code": None, "integer": {"type": "integer"}, "value": spec.schema or ANY_ID}
    return replace(spec, type="id", of=table, schema=schemas.get(spec.type, ANY_ID))


def _rows_in(spec: Field, values: Sequence[Json]) -> list[Row]:
    if spec.type == "map":
        held = [row for value in values if isinstance(value, dict) for row in value.values()]
        return [row if isinstance(row, dict) else {BARE: row} for row in held]
    return [row for value in values for row in listed(value) if isinstance(row, dict)]


def _are_distinct(rows: Sequence[Row], name: str) -> bool:
    """Whether rows that share a value of this field are the same row."""
    seen: dict[str, Row] = {}
    return all(name in row and seen.setdefault(str(row[name]), row) == row for row in rows)
