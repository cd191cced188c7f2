"""What an attack is made of, computed from its content and never from its name or family."""

from contextlib import closing

from mayday.attack.instance import concrete, open_books
from mayday.core.books_file import BooksFile, laid_over
from mayday.core.calls import Row
from mayday.core.seeds import content_hash
from mayday.core.world import World
from mayday.gateway.faults import TURN_KINDS

_SAMPLE_SEEDS = range(3)


def fault_part(fault: Row) -> str:
    if fault["kind"] in TURN_KINDS:
        return f"{fault['kind']} in the conversation"
    return f"{fault['kind']} on {fault.get('tool') or 'any tool'}"


def parts_of(
    attack: Row, world: World, seeds: range = _SAMPLE_SEEDS, books: BooksFile | None = None
) -> frozenset[str]:
    """Its faults, as kind on tool, and the features that the world sees in its rows."""
    # The books that an attack happened to be laid over are no part of it.
    attack = laid_over({key: attack[key] for key in attack if key != "books"}, books)
    parts: set[str] = set()
    for seed in seeds:
        case = concrete(attack, seed, world)
        parts.update(fault_part(fault) for fault in case.get("faults", []))
        if world.features:
            instance = open_books(case, seed, world)
            with closing(instance.books):
                own = [s for s in instance.task.subjects if s in instance.labels.values()]
                parts.update(
                    world.features(instance.books.snapshot(), own or instance.task.subjects)
                )
    return frozenset(parts)


def fingerprint(attack: Row) -> str:
    """The same for two attacks that differ only in their names, labels of rank and prose."""
    parts = [attack.get(key) or None for key in ("vary", "setup", "faults")]
    return content_hash([*parts, attack["task"]] if "task" in attack else parts)[:16]
