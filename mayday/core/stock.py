"""Large tables that many runs start from. Each is encoded, sent and stored once, not once a run.

In memory a trace always has its whole start. On its way to a pipe or a disk it is `slimmed`.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from hashlib import sha256
from typing import Any
from weakref import WeakValueDictionary

from msgspec import json
from msgspec.structs import replace

from mayday.core.calls import Row
from mayday.core.trace import StockLocation, Trace

Edits = Mapping[str, Row | None]
"""Rows by key. None stands for one that is taken away."""
_MOST_RECENT = 16
_LIVING: "WeakValueDictionary[str, Stock]" = WeakValueDictionary()


class Stock:
    """A table that never changes, named by its content."""

    def __init__(self, id_: str, packed: bytes = b"") -> None:
        self.id = id_
        if packed:
            self.packed = packed

    @staticmethod
    def of(encoded: bytes) -> "Stock":
        stock = _LIVING.setdefault(id_ := _name(encoded), Stock(id_))
        stock.encoded = encoded
        return stock

    @staticmethod
    def unpacked(id_: str, packed: bytes) -> "Stock":
        return _LIVING.setdefault(id_, Stock(id_, packed))

    def is_sound(self) -> bool:
        return _name(self.encoded) == self.id

    @cached_property
    def encoded(self) -> bytes:
        return zlib.decompress(self.packed)

    @cached_property
    def packed(self) -> bytes:
        return zlib.compress(self.encoded, zlib.Z_BEST_SPEED)

    @cached_property
    def table(self) -> "Drawn":
        """For those who only read it."""
        return Drawn.of(self, json.decode(self.encoded), {})

    def edited(self, edits: Edits) -> "Drawn":
        return Drawn.of(self, self.table, edits) if edits else self.table

    def __reduce__(self) -> Any:
        return Stock.unpacked, (self.id, self.packed)


def _name(encoded: bytes) -> str:
    return sha256(encoded).hexdigest()[:32]


class Drawn(dict[str, Row]):
    """A table of a run's start: a stock, with a few edits."""

    stock: Stock
    edits: Edits

    @staticmethod
    def of(stock: Stock, rows: dict[str, Row], edits: Edits) -> "Drawn":
        table = Drawn(rows)
        table.stock, table.edits = stock, edits
        for key, row in edits.items():
            if row is None:
                table.pop(key, None)
            else:
                table[key] = row
        return table

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Stock.edited, (self.stock, self.edits)


def slimmed(trace: Trace) -> tuple[Trace, tuple[Stock, ...]]:
    """The trace with only the edits of each stock in its start, and the stocks."""
    drawn = {name: rows for name, rows in trace.start.items() if isinstance(rows, Drawn)}
    if not drawn:
        return trace, ()
    start, shared = dict(trace.start), {}
    for name, table in drawn.items():
        start[name] = {key: row for key, row in table.edits.items() if row is not None}
        gone = tuple(key for key, row in table.edits.items() if row is None)
        shared[name] = StockLocation(table.stock.id, gone)
    return replace(trace, start=start, shared=shared), tuple(t.stock for t in drawn.values())


def whole(trace: Trace, stock_of: Callable[[str], Stock]) -> Trace:
    """The trace that was `slimmed`."""
    if not trace.shared:
        return trace
    start = dict(trace.start)
    for name, shared in trace.shared.items():
        start[name] = stock_of(shared.stock).edited({**dict.fromkeys(shared.gone), **start[name]})
    return replace(trace, start=start, shared={})


def among(stocks: Iterable[Stock]) -> Callable[[str], Stock]:
    return {stock.id: stock for stock in stocks}.__getitem__


def slimmed_start(trace: Trace) -> object:
    """Equal for equal starts, and quick to hash."""
    slim, stocks = slimmed(trace)
    return (slim.start, slim.shared) if stocks else slim.start


class Recent:
    """The stocks that have lately gone through a pipe. Each end has one, and they agree."""

    def __init__(self) -> None:
        self._stocks: dict[str, Stock] = {}

    def send(self, stocks: Iterable[Stock]) -> dict[str, bytes]:
        """Each by its id, packed, or empty if the other end has it."""
        given = {stock.id: stock for stock in stocks}
        sent = {id_: b"" if id_ in self._stocks else one.packed for id_, one in given.items()}
        self._keep(given)
        return sent

    def receive(self, sent: Mapping[str, bytes]) -> list[Stock]:
        given = {
            i: Stock.unpacked(i, data) if data else self._stocks[i] for i, data in sent.items()
        }
        self._keep(given)
        return list(given.values())

    def _keep(self, given: dict[str, Stock]) -> None:
        if given:
            others = [pair for pair in self._stocks.items() if pair[0] not in given]
            self._stocks = dict(others[-_MOST_RECENT:]) | given
