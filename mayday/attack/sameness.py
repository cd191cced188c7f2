"""Tells instances apart by what they hold, so that identical ones count once."""

from contextlib import closing

from mayday.attack.instance import concrete, open_books
from mayday.core.calls import Json, Row
from mayday.core.seeds import content_hash
from mayday.core.stock import Drawn
from mayday.core.world import World

_SAMPLE_SEEDS = range(4)


def is_drawn(attack: Row, world: World) -> bool:
    """Whether the seed changes the rows or the job. Ids that are merely made anew do not count."""
    return len({instance_key(attack, seed, world) for seed in _SAMPLE_SEEDS}) > 1


def instance_key(attack: Row, seed: int, world: World) -> str:
    """The same for two instances that differ in nothing but the keys of their rows."""
    instance = open_books(concrete(attack, seed, world), seed, world)
    with closing(instance.books):
        whole = instance.books.snapshot()
        # A large table is known by its hash, and only its edits are read.
        stocks = [rows.stock.id for rows in whole.values() if isinstance(rows, Drawn)]
        state = {n: rows.edits if isinstance(rows, Drawn) else rows for n, rows in whole.items()}
        keys = (key for rows in state.values() for key in rows)
        places = {key: place for place, key in enumerate(keys)}

        def unnamed(value: Json) -> Json:
            if isinstance(value, dict):
                return {name: unnamed(item) for name, item in value.items()}
            if isinstance(value, list | tuple):
                return [unnamed(item) for item in value]
            return [places[value]] if isinstance(value, str) and value in places else value

        task, rows = instance.task, [list(table.values()) for table in state.values()]
        named = [task.subjects, task.context, rows]
        return content_hash(task.instruction, stocks, unnamed(named))[:16]
