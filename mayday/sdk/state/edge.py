"""Stands between one run and the user's state, so that the ids and stamps in it repeat."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime, timedelta
from functools import cache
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

_RANDOM_SIZE = 12


class Edge:
    def __init__(self, keeper: Keeper, start: Start, seed: int, remote: bool) -> None:
        """A `remote` server makes its ids in another process."""
        self._keeper, self._start, self._aliases = keeper, start, start.aliases
        self._seed: tuple[int, ...] = (seed,)
        self._remote = remote
        self._late = timedelta()
        self._times: Counter[str] = Counter()
        self._met: list[str] = []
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
        aliases, asked = self._aliases, text_of(call.args)
        real = aliases.inward(asked, lambda: self._named_rows(asked))
        seeds: list[int] = []

        def seed() -> int:
            # By the call and not by its place, so that a script may lose or gain other calls.
            if not seeds:
                what = content_hash(call.without(key))
                self._times[what] += 1
                seeds.append(int(content_hash(self._seed, what, self._times[what]), 16))
            return seeds[0]

        entropy, began = Entropy(seed), time.time()
        seeded: AbstractContextManager[None] = entropy if self._keeper.writable else nullcontext()
        with seeded:
            reply = act(call if real == asked else Call(call.tool, json.decode(real)))
        span, made = (began, time.time()), self._keeper.changes()
        aliases.at(now + self._late)
        self._met.append(real)
        told, rows = text_of(reply), text_of([(c.key, c.after) for c in made]) if made else ""
        if made:
            rng = cache(lambda: Random(seed() + 1))
            for word in self._made_ids(made, told, entropy.drawn):
                if word not in aliases.ids and self._is_new(word):
                    aliases.add_id(word, rng())
            if aliases.may_apply(rows + told):
                old = real + text_of([change.before for change in made])
                aliases.add_offsets(rows + told, span, lambda text: text not in old)
            self._met.append(rows)
        changes = self.shown(made) if made and aliases.may_apply(rows) else made
        shown = aliases.outward(told)
        return reply if shown == told else json.decode(shown, type=Reply), changes

    def _made_ids(self, made: list[Change], told: str, seeded: bool) -> Iterator[str]:
        """Only where the server must have made it: a constant in a tool's code has to stay."""
        for change in made:
            if (row := change.after) is None:
                continue
            for name in self._start.generated.get(change.table, ()):
                yield from filter(_looks_random, ids_in_text(text_of(row.get(name))))
            if change.before is None and len(change.key) >= _RANDOM_SIZE - 2:
                for word in ids_in_text(text_of(change.key)):
                    unseeded = uuid_version(word) == "4" and not seeded
                    if unseeded or holds_the_time(word) or (self._remote and _looks_random(word)):
                        yield word
            if self._remote:
                yield from filter(_is_random_uuid, ids_in_text(text_of(row)))
        if self._remote:
            yield from filter(_is_random_uuid, ids_in_text(told))

    def _is_new(self, word: str) -> bool:
        while self._met:
            self._met_ids.update(ids_in_text(self._met.pop()))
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
