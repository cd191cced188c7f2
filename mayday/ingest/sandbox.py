"""Fits a run into the user's world: the rows that it read, and the task that it was."""

from collections.abc import Container, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from mayday.attack.instance import open_books
from mayday.attack.loader import Loader
from mayday.core import document, paths
from mayday.core.calls import Json, Row
from mayday.core.errors import InputError, WorldError
from mayday.core.world import World
from mayday.ingest.calls import ids
from mayday.recording.records import Recording

MAX_ROWS = 50
"""Of one table, in one run."""


@dataclass(frozen=True)
class Scene:
    setup: Row = field(default_factory=dict)
    subjects: tuple[str, ...] = ()
    """The world's subjects that the run's calls name."""
    task: str = ""
    """The listed task that the run was, if the world has it."""
    problem: str = ""
    """Why the world refused the rows."""


class AttackSandbox:
    def __init__(self, world: World) -> None:
        self.world = world
        self._loader = Loader(world)
        self._by_instruction = {t.instruction: t.id for t in reversed(list(world.tasks.values()))}
        with closing(world.open({}, 0).books) as books:
            self._rows = books.snapshot()
            some = {table: next(iter(rows.values()), {}) for table, rows in self._rows.items()}
        self._columns = {table: set(row) for table, row in some.items()}

    def check(self, attack: Row, name: str) -> None:
        """Raises `InputError` if the world would refuse the attack's file."""
        self._loader.from_document(document.parse(document.dump(attack), name), name)

    def scene(self, name: str, recording: Recording, blanked: Container[str]) -> Scene:
        """`blanked` is prose that a fault brings in, so that fault-free runs must not have it."""
        listed = name if name in self.world.tasks else None
        task = listed or self._by_instruction.get(recording.task.instruction, "")
        tables: dict[str, dict[str, Row]] = {}
        for table, key, row in self._rows_read(recording):
            if len(rows := tables.setdefault(table, {})) < MAX_ROWS:
                clean = {
                    k: "" if isinstance(v, str) and v in blanked else v for k, v in row.items()
                }
                rows.setdefault(key, clean)
        setup, problem = {table: list(rows.values()) for table, rows in tables.items()}, ""
        try:
            self.check({"setup": escaped(setup)}, "the rows")
        except WorldError:
            raise
        except InputError as error:
            setup, problem = {}, str(error).partition(": ")[2]
        case = {"setup": setup, **({"task": task} if task else {})}
        instance = open_books(case, 0, self.world)
        instance.books.close()
        label_of = {id_: label for label, id_ in instance.labels.items()}
        labels = [label_of.get(subject, subject) for subject in instance.task.subjects]
        calls = [step.asked for step in recording.steps if step.kind == "tool"]
        subjects = tuple(one for one in labels if any(call.names(one) for call in calls))
        return Scene(setup, subjects, task, problem)

    def _rows_read(self, recording: Recording) -> Iterator[tuple[str, str, Row]]:
        """Whole rows, as they were before any write of the run named them."""
        written: set[str] = set()
        for step in recording.steps:
            tool, value = self.world.tool.get(step.asked.tool), step.told and step.told.value
            if tool and tool.effect == "write":
                written.update(ids(step.asked.args), ids(value))
                written.update(v for _, v in paths.leaves(step.asked.args) if _is_a_code(v))
            for spec, row in tool.rows(value) if tool and tool.effect == "read" else ():
                columns, key = self._columns.get(spec.of), spec.id_of(row)
                if columns is None or key is None:
                    continue
                is_whole = columns <= row.keys() or key in self._rows[spec.of]
                if is_whole and written.isdisjoint(str(v) for _, v in paths.leaves(row)):
                    yield (
                        spec.of,
                        key,
                        {k: v for k, v in row.items() if k in columns or not columns},
                    )


def _is_a_code(value: Json) -> bool:
    return isinstance(value, str) and any(map(str.isdigit, value))


def escaped(value: Json) -> Json:
    """In an attack, `$` begins a variable."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return value.replace("$", "$$") if isinstance(value, str) else value
