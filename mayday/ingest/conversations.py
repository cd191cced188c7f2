"""A log of a model's requests holds each conversation at every length. This keeps the longest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from msgspec import json

from mayday.ingest.messages import Item
from mayday.ingest.runs import IngestedRun


@dataclass(frozen=True)
class _Kept:
    run: IngestedRun
    reply_id: str
    size_bytes: int


class Conversations:
    def __init__(self) -> None:
        self.size_bytes = 0
        self._kept: dict[int, _Kept] = {}
        self._by_hash: dict[int, list[int]] = {}
        self._by_reply: dict[str, Sequence[Item]] = {}
        self._beginnings: set[int] = set()
        self._added = 0

    def __len__(self) -> int:
        return len(self._kept)

    def up_to(self, reply_id: str) -> Sequence[Item]:
        """The conversation that ended with the model's reply of this id."""
        return self._by_reply.get(reply_id, ())

    def add(self, items: Sequence[Item], run: IngestedRun, reply_id: str = "") -> None:
        *beginnings, whole = accumulate(items, lambda so_far, item: hash((so_far, item)), initial=0)
        if whole in self._beginnings:
            return
        self._beginnings.update(beginnings[1:])
        for number in [n for one in beginnings[1:] for n in self._by_hash.pop(one, ())]:
            shorter = self._kept.pop(number)
            self._by_reply.pop(shorter.reply_id, None)
            self.size_bytes -= shorter.size_bytes
        self._added += 1
        self._kept[self._added] = kept = _Kept(run, reply_id, len(json.encode(items)))
        self._by_hash.setdefault(whole, []).append(self._added)
        self.size_bytes += kept.size_bytes
        if reply_id:
            self._by_reply[reply_id] = items

    def runs(self) -> list[IngestedRun]:
        return [kept.run for kept in self._kept.values()]
