"""Spells what each write did as facts that hold in any run, whatever ids the server made."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from hashlib import blake2b
from typing import NamedTuple

from mayday.core import paths
from mayday.core.calls import Call, Json
from mayday.core.canonical import canonical, number
from mayday.core.tools import Tool
from mayday.core.trace import Effect, State
from mayday.evaluator.edits import (
    Edited,
    RecordEdit,
    TouchedRecord,
    Verb,
    encoded,
    inside,
    is_open_key,
)
from mayday.evaluator.fields import RANDOM, Fields, Place, Run, moved, rounded
from mayday.evaluator.terms import WORD, Named, SortedArguments, Terms, table_called, words_of

NEW = "@"
"""Begins the name of a record that was made in the run."""
_ANY = "*"


class Fact(NamedTuple):
    table: str
    row: str
    """Its key, or for a row made in the run, a name that comes from its content."""
    record: str
    """Likewise for the record that is edited, which may lie inside the row."""
    place: str
    verb: Verb
    value: bytes | Decimal
    """What a field is set to, or by how much a number moves."""


@dataclass(eq=False)
class Deed:
    """One write that changed the books."""

    effect: Effect
    asked: Json = None
    """Its arguments, with names in the place of new ids."""
    request: bytes = b""
    """The same for two calls that ask for the same thing."""
    facts: list[tuple[Fact, RecordEdit]] = field(default_factory=list)
    named: set[Named] = field(default_factory=set)
    """The records that it names."""
    follows: list["Deed"] = field(default_factory=list)
    """The writes that made the records which it names or changes."""


class DeedReader:
    """Reads one run. `aliases` gives a reference's name for each state that its rows passed."""

    def __init__(
        self, fields: Fields, terms: Terms, start: State, aliases: Mapping[str, str]
    ) -> None:
        self.fields, self._terms, self.start, self._aliases = fields, terms, start, aliases
        self._names: dict[TouchedRecord, str] = {}
        self._ids: dict[str, dict[str, TouchedRecord]] = {}
        self._makers: dict[TouchedRecord, Deed] = {}
        self._keyed_by_caller: dict[Named, Deed] = {}
        self._prose_set: set[Fact] = set()
        self.deeds: list[Deed] = []
        self.ends: dict[TouchedRecord, Json] = {}
        """Each row as the agent's last write left it."""
        self.states: dict[str, str] = {}

    def read(self, run: Run) -> "DeedReader":
        for write, asked in run:
            deed = self._deed(write, asked)
            if deed.facts and self._terms.tools[write.effect.call.tool].effect == "write":
                self.deeds.append(deed)
        return self

    def name(self, record: TouchedRecord) -> str:
        if record not in self._names:
            own = record.key
            if own is None or record.made:  # the latter only for a colleague's new row
                own = self._hashed(record, record.first)
            self._names[record] = f"{self.name(record.parent)}/{own}" if record.parent else own
        return self._names[record]

    def made(self) -> list[str]:
        """The names of the records that the run made."""
        return [self._names[record] for record in self._makers]

    def records_in(self, call: Call) -> set[Named]:
        """The records that a call names. A new one stands for those that it was made for."""
        tool = self._terms.tools[call.tool]
        named = {one for one in _typed(call, tool) if one[0] not in self._ids.get(one[1], ())}
        plain = call.without(tool.idempotency, tool.precondition).args
        named.update(self._terms.rows_named_in(plain, self.start))
        return named.union(*(deed.named for deed in self._makers_named_in(call)))

    def records_behind(self, word: str) -> set[Named]:
        """Likewise for an id that is mentioned in prose."""
        record = self._made(word, "")
        return self._makers[record].named if record else set()

    def shape(self, value: Json, table: str, path: str, unordered: frozenset[Place]) -> Json:
        """A value without what cannot be compared, and with names in the place of new ids."""
        if isinstance(value, dict):
            pairs = [
                (k, self.shape(v, table, inside(path, k), unordered)) for k, v in value.items()
            ]
            named = ((self._entry_name(k, path), v) for k, v in pairs if v not in (None, [], _ANY))
            return sorted(named, key=encoded)
        if isinstance(value, list):
            items = [self.shape(item, table, path + paths.EACH_ITEM, unordered) for item in value]
            return sorted(items, key=encoded) if (table, path) in unordered else items
        if value is None:
            return None
        why = self.fields.left_out.get((table, path))
        record = self._made(value, path) if why in (None, "id") else None
        if record and (why is None or self._refers(record, table, path)):
            return self._names.get(record, NEW)
        return _ANY if why else self._spelled(value)

    def _deed(self, write: Edited, asked: SortedArguments) -> Deed:
        deed = Deed(write.effect)
        changed = (self._makers.get(edit.record) for edit in write.edits if not edit.record.shared)
        deed.follows = [
            *dict.fromkeys([*self._makers_named_in(write.effect.call), *filter(None, changed)])
        ]
        deed.named = self.records_in(write.effect.call).union(*(one.named for one in deed.follows))
        deed.asked = self.request(asked.facts)
        deed.request = encoded((write.effect.call.tool, deed.asked))
        new = [edit.record for edit in write.edits if edit.verb == "adds" and edit.record.made]
        for record in new:
            self._note_ids(record)
            self._makers[record] = deed
        # Records that one write makes may refer to each other, so they are named in two rounds.
        for _ in range(min(len(new), 2)):
            self._names |= {record: self._new_name(record, asked) for record in new}
        for record in new:
            self._names[record] = self._aliases.get(self._names[record], self._names[record])
        deed.facts = [(fact, edit) for edit in write.edits if (fact := self._fact(edit))]
        for item in (one for one in new if one.parent and isinstance(one.first, dict)):
            # Its counted id may equal an argument by chance, and so pass for the caller's own.
            if (own := str(item.first.get("id"))).isdecimal():
                self._keyed_by_caller[paths.last_name(item.path), own] = deed
        for row, change in write.rows:
            self.ends[row] = change.after
            if change.before is None and not row.made:
                self._keyed_by_caller[change.table, change.key] = deed
            if row.made and change.before and change.after:
                self.states[self._new_name(row, asked, change.after)] = self.name(row)
        return deed

    def _makers_named_in(self, call: Call) -> list[Deed]:
        if not (self._ids or self._keyed_by_caller):
            return []
        tool = self._terms.tools[call.tool]
        made = [self._made(leaf, path) for path, leaf in paths.leaves(call.args)]
        made += [self._ids.get(key, {}).get(table) for table, key in _typed(call, tool)]
        keyed = filter(None, map(self._keyed_by_caller.get, _typed(call, tool)))
        return [*(self._makers[record] for record in made if record in self._makers), *keyed]

    def request(self, value: Json, path: str = "") -> Json:
        if isinstance(value, dict):
            return {key: self.request(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return sorted((self.request(item, path) for item in value), key=encoded)
        record = self._made(value, path)
        return self._names.get(record, NEW) if record else value

    def _note_ids(self, record: TouchedRecord) -> None:
        ids = [record.key] if record.key else []
        own = record.first if isinstance(record.first, dict) else {}
        for name, value in own.items():
            place = (record.table, inside(record.path, name))
            if self.fields.left_out.get(place) != "id" or not isinstance(value, str | int):
                continue
            if words_of(name) == ("id",) or not (number(value) or self._made(value, name)):
                ids.append(str(value))
        for one in ids:
            # The items of a nested list are a kind of their own, named after that list.
            self._ids.setdefault(one, {})[paths.last_name(record.path) or record.table] = record

    def _made(self, value: Json, path: str) -> TouchedRecord | None:
        """The record of this run whose id this is."""
        if isinstance(value, bool | float) or not (found := self._ids.get(str(value))):
            return None
        if table := self._terms.table_named_by(path, self.start):
            record = found.get(table)
            if record or str(value).isdecimal() or str(value) in self.start[table]:
                return record
        if str(value).isdecimal():
            return found.get(table_called(paths.last_name(path), tuple(found)))
        return next(reversed(found.values()))

    def _refers(self, record: TouchedRecord, table: str, path: str) -> bool:
        """Whether a field holds another record's id, and not its own."""
        return (record.table, record.path) != (table, path.rpartition(".")[0])

    def _spelled(self, value: Json) -> Json:
        if self._ids and isinstance(value, str) and not value.isalnum():
            value = WORD.sub(lambda word: self._word(word[0]), value)
        return canonical(rounded(value))

    def _word(self, word: str) -> str:
        record = self._made(word.removeprefix("#"), "")
        return self._names.get(record, NEW) if record else word

    def _entry_name(self, key: str, path: str) -> str:
        return (
            NEW if path and is_open_key(key) and (key in self._ids or RANDOM.search(key)) else key
        )

    def _new_name(self, record: TouchedRecord, asked: SortedArguments, content: Json = None) -> str:
        # A key such as "o1:2026" says something that the row may not.
        words = WORD.findall(record.key or "") if not (record.key or "").isalnum() else [record.key]
        told = [
            self._word(w)
            for w in words
            if w and not w.isdecimal() and self._is_told(w, record, asked)
        ]
        name = NEW + self._hashed(record, record.first if content is None else content, told)
        return f"{self.name(record.parent)}/{name}" if record.parent else name

    def _is_told(self, word: str, record: TouchedRecord, asked: SortedArguments) -> bool:
        other = any(one is not record for one in self._ids.get(word, {}).values())
        return word in asked.values and (other or not RANDOM.search(word))

    def _hashed(self, record: TouchedRecord, content: Json, *more: Json) -> str:
        shaped = self.shape(content, record.table, record.path, frozenset())
        whole = encoded((record.table, record.place, shaped, more))
        return blake2b(whole, digest_size=10).hexdigest()

    def _fact(self, edit: RecordEdit) -> Fact | None:
        record = edit.record
        place = (record.table, edit.path)
        fact = Fact(
            record.table, self.name(record.row), self.name(record), edit.place, edit.verb, b""
        )
        if edit.verb != "sets":
            return fact
        why = self.fields.left_out.get(place)
        if why == "text":  # that it was written counts once, and not how it was worded
            first = fact not in self._prose_set
            self._prose_set.add(fact)
            return fact if first else None
        value = self.shape(edit.after, *place, frozenset())
        if value == _ANY:
            return fact if why in ("id", "stamp") and edit.before is None else None
        if value == self.shape(edit.before, *place, frozenset()):
            return None
        by = None if place in self.fields.absolute or str(value).startswith(NEW) else moved(edit)
        return fact._replace(value=encoded(value) if by is None else by)


def counted(deed: Deed) -> frozenset[tuple[Fact, int]]:
    return frozenset(Counter(fact for fact, _ in deed.facts).items())


def _typed(call: Call, tool: Tool) -> list[Named]:
    given = tool.named(call.args).items()
    return [(tool.arguments.leaves[path].of, key) for path, keys in given for key in keys]
