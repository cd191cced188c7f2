"""Makes clean calls in the sandbox, to see what the tools answer."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply, Row, copied
from mayday.core.errors import InputError
from mayday.core.shapes import is_open, with_replies
from mayday.core.tasks import TASK_IN_SETUP, ListedTask, resolved
from mayday.core.tools import Field, Tool
from mayday.core.world import Instance, World
from mayday.sdk.evidence import ShapeEvidence
from mayday.sdk.pages import usual_paging

MOST_PLAYS, MOST_CALLS, MOST_EXAMPLES, MOST_PAGES = 12, 40, 4, 20
"""Of tasks or runs; of calls in one; of rows that a read is tried on; of pages that are counted."""
_SEARCHES = frozenset({"q", "query", "search", "term", "keyword", "keywords", "text", "filter"})


class SampleRun(NamedTuple):
    """Books to open, and the calls to make on them."""

    setup: Row
    seed: int
    calls: Sequence[Call]


def plays_of(tasks: Iterable[ListedTask]) -> list[SampleRun]:
    return [SampleRun({TASK_IN_SETUP: task.id}, 0, task.calls) for task in tasks if task.calls]


def most_telling(plays: Sequence[SampleRun]) -> list[SampleRun]:
    """A few that between them call each tool with each set of arguments."""
    kinds = [{(call.tool, *sorted(call.args)) for call in p.calls[:MOST_CALLS]} for p in plays]
    chosen: list[SampleRun] = []
    while len(chosen) < MOST_PLAYS and (most := max(kinds, key=len, default=None)):
        chosen.append(plays[kinds.index(most)])
        kinds = [kind - most for kind in kinds]
    return chosen


class Sampler:
    """A failure here is passed over. The run that meets it says what it is, and where."""

    def __init__(self, world: World, evidence: ShapeEvidence) -> None:
        self._world, self._evidence = world, evidence
        self._reads = [tool for tool in world.tools if tool.effect == "read"]
        self._broken: set[str] = set()
        self._counted: set[str] = set()

    def survey(self) -> None:
        """Try each read on rows of the starting state."""
        known = -1
        while known < len(self._broken):
            known = len(self._broken)
            with suppress(InputError):
                instance = self._open(self._world.clean_setup, 0)
                with closing(instance.books):
                    for read in self._reads:
                        self._survey(instance, read)

    def play(self, play: SampleRun) -> None:
        """Make the calls, and after each write the reads that may show what it changed."""
        with suppress(InputError, LookupError):
            instance = self._open(play.setup, play.seed)
            with closing(instance.books):
                values: list[Json] = []
                for given in (instance.listed and instance.listed.calls) or play.calls:
                    if len(values) == MOST_CALLS:
                        break
                    call = resolved(given, values) if instance.listed else given
                    values.append(self._send(instance, call).value)
                    if self._world.tool[call.tool].effect == "write":
                        self._look_after(instance, call)

    def _open(self, setup: Row, seed: int) -> Instance:
        instance = self._world.open(copied(setup), seed)
        self._evidence.add_state(instance.books.snapshot())
        if instance.on_start:
            instance.on_start(instance.opened_at)
        return instance

    def _send(self, instance: Instance, call: Call, keep: bool = True) -> Reply:
        tool = self._world.tool[call.tool]
        if tool.name in self._broken or tool.problem(call.args):
            return Reply.failed("invalid")
        self._broken.add(tool.name)  # until it has answered
        reply = instance.books.execute(call, instance.opened_at)
        self._broken.remove(tool.name)
        if tool.effect == "read" and instance.books.changes():
            self._evidence.marking.add(tool.name)
        if keep:
            self._evidence.add_reply(call, reply)
        return reply

    def _look_after(self, instance: Instance, write: Call) -> None:
        changes = instance.books.changes()
        self._evidence.add_changes(changes)
        rows = [(c.table, c.key, write.args | c.after) for c in changes[:MOST_EXAMPLES] if c.after]
        for read in (read for read in self._reads if rows and read.name not in self._marking):
            bound = (_bound(read, self._takes(read), *row) for row in rows)
            for call in {repr(call): call for call in bound if call}.values():
                self._count(instance, call, self._send(instance, call).value)

    def _survey(self, instance: Instance, read: Tool) -> None:
        most = MOST_EXAMPLES if is_open(read) else 1
        rows = [(t, *one) for t in self._world.tables for one in self._evidence.examples(t, most)]
        calls = [_bound(read, self._takes(read), *row) for row in rows or [("", "", {})]]
        if not any(calls) and self._find_table(instance, read):
            calls = [_bound(read, self._takes(read), *row) for row in rows]
        distinct = list({repr(call): call for call in calls if call}.values())
        for place, call in enumerate(distinct[: 3 * most if most > 1 else 1]):
            reply = self._send(instance, call)
            if not place and reply.error is None and read.name not in self._marking:
                self._look_again(instance, call, reply.value)
                self._count(instance, call, reply.value)

    def _look_again(self, instance: Instance, call: Call, value: Json) -> None:
        """Find the fields that change by themselves."""
        read = self._world.tool[call.tool]
        if is_open(read) and (again := self._send(instance, call)).error is None:
            differing = set(paths.leaves(value)) ^ set(paths.leaves(again.value))
            self._evidence.unsteady[read.name] |= {path for path, _ in differing}

    def _count(self, instance: Instance, call: Call, value: Json) -> None:
        """Walk what look like pages. An `offset` may be of a time zone, and a `total` of money."""
        read = self._world.tool[call.tool]
        if read.name in self._counted or not isinstance(value, dict | list):
            return
        paging = usual_paging(with_replies(read, [value]))
        if paging is None or not paging.rows(value):
            return
        self._counted.add(read.name)
        pages = [value]
        while following := paging.following(call, pages):
            reply = self._send(instance, following)
            if len(pages) == MOST_PAGES or not paging.is_page(reply.value):
                return
            if reply.value == value:
                self._evidence.unpaged.add(read.name)
            if not paging.total or reply.value == value:
                return
            pages.append(reply.value)
            if paging.total_of(reply.value) != paging.total_of(value):
                break
        rows = paging.rows(paging.joined(pages))
        if paging.total and (following or len(rows) != paging.total_of(value)):
            self._evidence.miscounted.add(read.name)

    def _find_table(self, instance: Instance, read: Tool) -> bool:
        """For a read of one argument that names no table: try a key of each."""
        if len(needed := _needed(read)) != 1:
            return False
        ((path, spec),) = needed.items()
        if spec.type == "id" or _SEARCHES.intersection(paths.words(path)):
            return False
        for table in filter(self._evidence.has_keys, self._world.tables):
            for key, row in self._evidence.examples(table, 1):
                call = _bound(read, {path: table}, table, key, {})
                if call and _shows(self._send(instance, call, keep=False).value, key, row):
                    self._evidence.takes[read.name, path] = table
                    return True
        return False

    @property
    def _marking(self) -> set[str]:
        return self._evidence.marking | {read.name for read in self._reads if read.marks}

    def _takes(self, read: Tool) -> dict[str, str]:
        """By needed argument, the table whose keys it is likely to take."""
        evidence = self._evidence
        return {
            path: spec.of or evidence.takes.get((read.name, path)) or evidence.table_hinted_by(path)
            for path, spec in _needed(read).items()
        }


def _needed(read: Tool) -> dict[str, Field]:
    return {path: spec for path, spec in read.arguments.by_path.items() if not spec.optional}


def _bound(read: Tool, takes: Mapping[str, str], table: str, key: str, row: Row) -> Call | None:
    """The read, with each argument that it needs taken from one row."""
    call, held = Call(read.name), {paths.last_name(path): v for path, v in paths.leaves(row)}
    for path, spec in _needed(read).items():
        value = held.get(paths.last_name(path))
        if table and takes.get(path) == table and (value is None or path == "id"):
            value = key
        if value is None and spec.values:
            value = spec.values[0]
        if value is None:
            return None
        call = call.with_value(path, [value] if spec.many else value)
    return call


def _shows(value: Json, key: str, row: Row) -> bool:
    """Whether a reply holds most of the row, or is a record or a list that names its key."""
    shown, held = ({str(leaf) for _, leaf in paths.leaves(one)} for one in (value, row))
    names_it = isinstance(value, dict | list) and key in shown and not key.isdecimal()
    return names_it or 2 * len(held & shown) > len(held)
