"""From an attack and a seed to one concrete case."""

from collections.abc import Mapping

from mayday.attack.fitting import task_of
from mayday.attack.schema import DRAWN_FROM, attack_schema
from mayday.attack.vary import draw, substitute
from mayday.core.books_file import BooksFile
from mayday.core.calls import Json, Row
from mayday.core.errors import InputError
from mayday.core.schema import typed
from mayday.core.tasks import TASK_IN_SETUP
from mayday.core.world import Instance, World

_VARIED = ("setup", "faults", "expect", "assert")


def concrete(attack: Row, seed: int, world: World) -> Row:
    """The attack with a value in the place of each variable, on its task and over its books."""
    case = with_values(attack, draw(attack.get("vary", {}), seed), world)
    if task := task_of(case, seed, world):
        case["task"] = task.id
    books = BooksFile.of(attack)
    return world.own_books.lay(case, seed, books) if books and world.own_books else case


def with_values(attack: Row, values: Mapping[str, str], world: World) -> Row:
    parts = {key: substitute(attack[key], values, (key,)) for key in _VARIED if key in attack}
    return {**attack, **typed(parts, attack_schema(world))}


def open_books(case: Row, seed: int, world: World) -> Instance:
    setup, task = case.get("setup", {}), task_of(case, seed, world)
    given = {key: part for key, part in setup.items() if key != DRAWN_FROM}
    given |= {TASK_IN_SETUP: task.id} if task else {}
    try:
        return world.open(given, setup.get(DRAWN_FROM, seed))
    except InputError as error:
        raise error.under("setup") from None


def with_ids(value: Json, schema: Row, labels: Mapping[str, str]) -> Json:
    """A part of an attack, with ids in the place of its labels."""
    if isinstance(value, list):
        return [with_ids(item, schema.get("items", {}), labels) for item in value]
    if isinstance(value, dict):
        known = schema.get("properties", {})
        return {key: with_ids(item, known.get(key, {}), labels) for key, item in value.items()}
    return labels.get(value, value) if schema.get("format") == "label" else value
