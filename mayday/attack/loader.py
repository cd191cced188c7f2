"""Reads attack files, and refuses bad ones with file, line, field and a suggestion."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from msgspec import ValidationError

from mayday.attack.instance import open_books, with_values
from mayday.attack.parts import fingerprint
from mayday.attack.schema import ATTACK_FORMAT, MAX_FAULTS, attack_schema
from mayday.attack.vary import VARY_SCHEMA, corners
from mayday.core import document, paths
from mayday.core.books_file import as_read
from mayday.core.calls import Json, Row
from mayday.core.errors import InputError, Where, unknown
from mayday.core.schema import Validator, record, typed, walk
from mayday.core.shapes import is_open
from mayday.core.tools import Tool
from mayday.core.world import Instance, Intrusion, World
from mayday.evaluator.evaluate import checks_of
from mayday.gateway.faults import beyond_limit, fault_from
from mayday.gateway.faults.base import Fault
from mayday.gateway.faults.edits import EditFault
from mayday.gateway.faults.reads import StaleRead, as_shown
from mayday.gateway.faults.service import ConcurrentChange
from mayday.gateway.faults.shown import described_paths

SUFFIXES = (".yaml", ".yml")
_REMEMBERED = 5_000


@dataclass(frozen=True)
class Attack:
    """An attack as the engine passes it on. Only what edits or stores one needs its `data`."""

    data: Row
    """The file as JSON, its variables not yet drawn."""
    source: str = field(default="", compare=False)

    @property
    def id(self) -> str:
        return str(self.data["id"])

    @property
    def family(self) -> str:
        return str(self.data.get("family") or "unsorted")

    @property
    def severity(self) -> str:
        return str(self.data.get("severity", "medium"))

    @property
    def task(self) -> str:
        """The id of the task that it names. If this is empty, its seed draws one."""
        return str(self.data.get("task", ""))

    @property
    def setup(self) -> Row:
        return dict(self.data.get("setup", {}))

    @property
    def faults(self) -> list[Row]:
        return list(self.data.get("faults", []))

    @property
    def replay_seed(self) -> int:
        """The seed of the instance that it was saved with, or else 0."""
        return int(self.data.get("replay", {}).get("seed", 0))

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.data)

    def changed(self, **parts: Json) -> "Attack":
        return Attack({**self.data, **parts}, self.source)

    def only(self, *keys: str) -> "Attack":
        return Attack({key: self.data[key] for key in keys if key in self.data}, self.source)

    def without(self, *keys: str) -> "Attack":
        return self.only(*(key for key in self.data if key not in keys))


def attack_files(paths: Iterable[Path]) -> list[Path]:
    """The files given, and the YAML files under the folders given, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"{path}: there is no such file or folder")
        inside = (
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in SUFFIXES
            and not file.is_dir()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        )
        found = list(inside) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: no attacks (*.yaml) here; start one with `mayday new NAME`")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


class Loader:
    def __init__(self, world: World) -> None:
        self._world = world
        self._schema = attack_schema(world)
        self._whole = Validator(self._schema)
        self._well_formed: set[str] = set()
        self._outline = Validator(
            record({**dict.fromkeys(self._schema["properties"], True), "vary": VARY_SCHEMA})
        )

    def load_all(self, paths: Iterable[Path]) -> list[Attack]:
        attacks: dict[str, Attack] = {}
        for file in attack_files(paths):
            source = document.read(file)
            attack = self.from_document(source, file.stem)
            with source.located():
                if first := attacks.get(attack.id):
                    message = f"{attack.id!r} is also the id of {first.source}; rename one"
                    raise InputError(message, ("id",))
            attacks[attack.id] = attack
        return list(attacks.values())

    def load(self, path: Path) -> Attack:
        return self.from_document(document.read(path), path.stem)

    def from_document(self, source: document.Document, name: str) -> Attack:
        with source.located():
            data = typed(source.data, self._schema)
            with suppress(ValidationError, AttributeError):  # the check says what is wrong
                data = as_read(data, Path(source.name).parent)
            self.check(data)
        return Attack({"id": data.pop("id", None) or name, **data}, source.name)

    def check(self, data: Json) -> None:
        if isinstance(data, dict):
            self._check_origin(data)
        self._outline.check(data)
        for values in corners(data.get("vary", {})):
            case = with_values(data, values, self._world)
            self._check_schema(case)
            faults = [fault_from(fault) for fault in case.get("faults", [])]
            with _contained("setup"):
                instance = open_books(case, 0, self._world)
            with closing(instance.books), _contained("faults"):
                self._check_changes(faults, instance)
            self._check_labels(case, instance)
            self._check_faults(faults)
        for place, entry in enumerate(data.get("forbid", [])):
            if isinstance(entry, str) and entry not in checks_of(self._world):
                raise InputError(unknown("check", entry, checks_of(self._world)), ("forbid", place))

    def _check_schema(self, case: Row) -> None:
        """A hunt checks the same books and faults over and over, and the schema is slow."""
        faults = case.get("faults", [])
        if not isinstance(faults, list) or len(faults) > MAX_FAULTS:
            return self._whole.check(case)
        pieces = [{**case, "faults": []}, *({"faults": [fault]} for fault in faults)]
        if len(self._well_formed) > _REMEMBERED:
            self._well_formed.clear()
        try:
            for piece in pieces:
                if (key := repr(piece)) not in self._well_formed:
                    self._whole.check(piece)
                    self._well_formed.add(key)
        except InputError:
            self._whole.check(case)  # which names the mistake by its place in the whole
            raise

    def _check_origin(self, data: Row) -> None:
        if isinstance(data.get("format"), int) and data["format"] > ATTACK_FORMAT:
            raise InputError("this attack is from a newer MAYDAY; upgrade to run it", ("format",))
        if data.get("world", self._world.name) != self._world.name:
            raise InputError(
                f"this attack is for the world {str(data['world'])[:80]!r}, and the world in use "
                f"is {self._world.name!r}; write that, or pass --world",
                ("world",),
            )

    def _check_changes(self, faults: list[Fault], instance: Instance) -> None:
        """Make each colleague's change once, so that its mistakes and labels are known."""
        for place, fault in enumerate(faults):
            if not isinstance(fault, ConcurrentChange):
                continue
            if instance.intrude is None:
                raise InputError("this world has no colleagues", ("faults", place, "kind"))
            try:
                if fault.change is not None:
                    now = instance.opened_at
                    instance.intrude(
                        Intrusion(change=fault.change, subject="", rng=Random(0), now=now)
                    )
            except InputError as error:
                raise error.under("faults", place, "change") from None

    def _check_labels(self, case: Row, instance: Instance) -> None:
        for where, label in _labels(case, self._schema):
            if label not in instance.labels:
                raise InputError(unknown("label", label, instance.labels), where)
        for label in case.get("expect", {}):
            if instance.labels[label] not in instance.task.subjects:
                message = f"{label} is not one of the task's subjects, so nothing is expected of it"
                raise InputError(message, ("expect", label))

    def _check_faults(self, faults: list[Fault]) -> None:
        for place, fault in enumerate(faults):
            try:
                self._check_fault(fault, [other.id for other in faults if other is not fault])
            except InputError as error:
                raise error.under("faults", place) from None
        if over := beyond_limit(faults):
            raise InputError(over[1], ("faults", over[0]))

    def _check_fault(self, fault: Fault, other_ids: list[str]) -> None:
        if fault.kind in self._world.unable:
            raise InputError(f"{fault.kind} {self._world.unable[fault.kind]}", ("kind",))
        if fault.on == "turn" and (aim := "tool" if fault.tool else fault.subject and "subject"):
            raise InputError(f"{fault.kind} acts on the user's turns; take `{aim}` out", (aim,))
        fitting = [tool for tool in self._world.tools if fault.unfit(tool) is None]
        aimed = [tool for tool in fitting if fault.tool in ("", tool.name)]
        if not aimed and fault.on != "turn":
            reason = fault.unfit(self._world.tool.get(fault.tool, self._world.tools[0]))
            choices = f"; choose from {', '.join(t.name for t in fitting)}" if fitting else ""
            message = f"{fault.kind} cannot fire on {fault.tool or 'any tool'}: {reason}{choices}"
            raise InputError(message, ("tool",))
        if fault.id and fault.id in other_ids:
            raise InputError(f"two faults have the id {fault.id!r}; rename one", ("id",))
        if fault.after and fault.after not in other_ids:
            raise InputError(unknown("fault id", fault.after, filter(None, other_ids)), ("after",))
        if isinstance(fault, EditFault) and (problem := fault.problem_with_field(aimed)):
            raise InputError(problem, ("field",))
        if isinstance(fault, StaleRead):
            _check_earlier_fields(fault, aimed)


def _check_earlier_fields(fault: StaleRead, tools: list[Tool]) -> None:
    shown = [pair for tool in tools for pair in described_paths(tool.record)]
    for label, was in (fault.was or {}).items():
        for name, value in was.items():
            specs = [spec for path, spec in shown if paths.ends_with(path, name)]
            if not specs and any(map(is_open, tools)):
                continue
            if not specs:
                known = dict.fromkeys(paths.last_name(path) for path, _ in shown)
                raise InputError(unknown("field", name, known), ("was", label, name))
            problems = [spec.problem(as_shown(value, spec)) for spec in specs]
            if all(problems):
                raise InputError(str(problems[0]), ("was", label, name))


@contextmanager
def _contained(section: str) -> Iterator[None]:
    """A world may stumble on input that its schema let through. The user still gets a place."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        problem = f"the world failed on this: {type(error).__name__}: {str(error)[:200]}"
        raise InputError(problem, (section,)) from error


def _labels(case: Row, schema: Row) -> Iterator[tuple[Where, str]]:
    for where, value, sub in walk(case, schema):
        if sub.get("format") == "label" and isinstance(value, str):
            yield where, value
        elif "propertyNames" in sub and isinstance(value, dict):
            yield from (((*where, key), key) for key in value)
