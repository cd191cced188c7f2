"""Stands between one run and the user's state, so that the ids and stamps in it repeat."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from random import Random

from msgspec import json

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply
from mayday.core.seeds import content_hash
from mayday.core.trace import Change
from mayday.sdk.state.aliases import holds_the_time, ids_in_text, text_of, uuid_version
from mayday.sdk.state.entropy import Entropy
from mayday.sdk.state.keeper import Keeper, content
from mayday.sdk.state.starts import Start

_RANDOM_SIZE, _SHORTEST_MADE_KEY = 12, 10


class StateEdge:
    def __init__(self, keeper: Keeper, start: Start, seed: int, remote: bool) -> None:
        """A `remote` server makes its ids in another process."""
        self._keeper, self._start, self._aliases = keeper, start, start.aliases
        self._seed: tuple[int, ...] = (seed,)
        self._remote = remote
        self._late = timedelta()
        self._entropy = Entropy(self._seed_of_call, applies=keeper.writable)
        self._call: tuple[Call, str | None] = Call(""), None
        self._call_seed: int | None = None
        self._times: Counter[str] = Counter()
        self._met: list[object] = []
        """All that has gone in or out so far. An id in it is not the server's to make."""
        self._met_ids: set[str] = set()
        self._keys = dict(start.keys)
        self._real_keys = {(table, shown): real for (table, real), shown in self._keys.items()}
        self._real_rows: dict[tuple[str, str, bytes], Json] = {}

    def vary(self, number: int) -> None:
        """Have other ids and stamps than the usual ones."""
        self._seed, self._late = (self._seed[0], number), timedelta(seconds=number)

    def through(
        self, call: Call, now: datetime, act: Callable[[Call], Reply], key: str | None = None
    ) -> tuple[Reply, list[Change]]:
        """The reply to a call and its changes. `key` names its argument that an agent draws."""
        aliases, real = self._aliases, call
        if aliases.are_in_use:
            asked = text_of(call.args)
            turned = aliases.inward(asked, lambda: self._named_rows(asked))
            real = call if turned == asked else Call(call.tool, json.decode(turned))
        self._call, self._call_seed = (call, key), None
        began = time.time()
        with self._entropy:
            reply = act(real)
        span, made = (began, time.time()), self._keeper.changes()
        self._met.append(real.args)
        text = text_of((reply, made))
        if made:
            self._add_ids(made, reply)
            self._met.append(made)
        if not aliases.may_apply(text):
            return reply, made
        aliases.at(now + self._late)
        if made:
            old = text_of([real.args, *(change.before for change in made)])
            aliases.add_offsets(text, span, lambda stamp: stamp not in old)
        changes = self.shown(made)
        return json.decode(aliases.outward(text_of(reply)), type=Reply), changes

    def _seed_of_call(self) -> int:
        """By the call and not by its place, so that a script may lose or gain other calls."""
        if self._call_seed is None:
            call, key = self._call
            self._times[what := content_hash(call.without(key))] += 1
            self._call_seed = int(content_hash(self._seed, what, self._times[what]), 16)
        return self._call_seed

    def _add_ids(self, made: list[Change], reply: Reply) -> None:
        rng = None
        for word in self._made_ids(made, reply):
            if word not in self._aliases.ids and self._is_new(word):
                rng = rng or Random(self._seed_of_call() + 1)
                self._aliases.add_id(word, rng)

    def _made_ids(self, made: list[Change], reply: Reply) -> Iterator[str]:
        """Only where the server must have made it: a constant in a tool's code has to stay."""
        for change in made:
            if (row := change.after) is None:
                continue
            for name in self._start.generated.get(change.table, ()):
                yield from filter(_looks_random, ids_in_text(text_of(row.get(name))))
            if change.before is None and len(change.key) >= _SHORTEST_MADE_KEY:
                for word in ids_in_text(text_of(change.key)):
                    unseeded = uuid_version(word) == "4" and not self._entropy.drawn
                    if unseeded or holds_the_time(word) or (self._remote and _looks_random(word)):
                        yield word
            if self._remote:
                yield from filter(_is_random_uuid, ids_in_text(text_of(row)))
        if self._remote:
            yield from filter(_is_random_uuid, ids_in_text(text_of(reply)))

    def _is_new(self, word: str) -> bool:
        while self._met:
            self._met_ids.update(ids_in_text(text_of(self._met.pop())))
        return word not in self._met_ids and not self._start.holds(word)

    def _named_rows(self, asked: str) -> str:
        named = [str(value) for _, value in paths.leaves(json.decode(asked))]
        places = ((table, self.real_key(table, key)) for table in self._start.rows for key in named)
        return text_of([self._keeper.row(*place) for place in places])

    def shown(self, changes: list[Change]) -> list[Change]:
        """With aliases. Their rows can be turned back exactly."""
        result = []
        for change in changes:
            table, key = change.table, self._shown_key(change.table, change.key)
            rows = json.decode(self._aliases.outward(text_of([change.before, change.after])))
            for row, real in zip(rows, (change.before, change.after), strict=True):
                self._real_rows[table, key, content(row)] = real
            result.append(Change(table, key, *rows))
        return result

    def _shown_key(self, table: str, real: str) -> str:
        if (table, real) not in self._keys:
            key = json.decode(self._aliases.outward(text_of(real)))
            while key != real and (table, key) in self._real_keys:  # two rows must stay two
                key += "'"
            self._keys[table, real], self._real_keys[table, key] = key, real
        return self._keys[table, real]

    def real_key(self, table: str, key: str) -> str:
        return self._real_keys.get((table, key), key)

    def real(self, change: Change) -> Change:
        """The change that makes the user's row show as this one's `after`."""
        table, key = change.table, self.real_key(change.table, change.key)
        after = self._real_rows.get((table, change.key, content(change.after)))
        if after is None and change.after is not None:
            after = json.decode(self._aliases.inward(text_of(change.after)))
        return Change(table, key, self._keeper.row(table, key), after)


def _is_random_uuid(word: str) -> bool:
    return uuid_version(word) in ("1", "4", "6", "7")


def _looks_random(word: str) -> bool:
    """Unlike a word, and unlike a counter."""
    counted = "0000" in word and len(word) < 32
    return len(word) >= _RANDOM_SIZE and not (
        word.isdigit() or counted or (word.istitle() and word.isalpha())
    )
