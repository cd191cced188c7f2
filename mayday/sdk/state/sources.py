"""Winds back the counters and random generators from which a user's objects draw their ids."""

from ast import literal_eval
from collections.abc import Iterable
from itertools import count
from random import Random

from mayday.sdk.state.cells import WatchedCell


class Sources:
    def __init__(self, cells: Iterable[WatchedCell]) -> None:
        held = [
            (cell, key, item)
            for cell in cells
            if cell.read is dict and not cell.large
            for key, item in cell.seen.items()
        ]
        self._randoms = [(item, item.getstate()) for _, _, item in held if type(item) is Random]
        self._holders = [(cell, key, item) for cell, key, item in held if type(item) is count]
        # A counter tells where it stands, without moving on, only in its text: `count(5, 2)`.
        self._starts = {item: literal_eval(f"[{repr(item)[6:-1]}]") for _, _, item in self._holders}

    def rewind(self) -> None:
        for generator, state in self._randoms:
            generator.setstate(state)
        fresh = {item: count(*start) for item, start in self._starts.items()}
        for cell, key, item in self._holders:
            cell.held[key] = cell.seen[key] = fresh[item]
