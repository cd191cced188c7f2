"""Checks a user's tasks against their world, splits them, and opens the books for one."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from mayday.core.calls import Call, Json, Row, Task, copied
from mayday.core.document import Plain
from mayday.core.errors import InputError, WorldError, unknown
from mayday.core.offer import offers
from mayday.core.schema import TEXT, Validator, record, typed
from mayday.core.seeds import content_hash
from mayday.core.tasks import FIELD, REPLY_OF, TASK_IN_SETUP, ListedTask, Split, references
from mayday.core.tools import Tool
from mayday.core.world import Instance, World
from mayday.evaluator.assertions import with_labels
from mayday.sdk.declared import Declared
from mayday.sdk.task_files import TaskEntry, entries_of

MAX_CALLS, MAX_TURNS = 400, 100
TRAIN_SHARE, GATE_SHARE = 0.6, 0.15
FEWEST_TO_SEAL = 4
"""Of so many tasks with no `split`, at least one is sealed."""

_NAMES, _ARGUMENTS = ("tool", "name", "function"), ("args", "arguments", "kwargs", "input")
_PASSED_OVER = ("id", "type")
"""What a provider's record of a call holds beside its name and arguments."""
_FRACTION = re.compile(r"-?(0|[1-9][0-9]{0,14})\.[0-9]{1,15}")
_CALL_FORMS = "write a call as {tool: NAME, args: {…}}"


def with_tasks(world: World, declared: Declared) -> World:
    """The same world, which opens each run on one of the tasks that were declared."""
    if declared.tasks is None:
        return world
    reader, tasks, places = _Reader(world), list[ListedTask](), dict[str, str]()
    for entry in entries_of(declared.tasks, declared._folder):
        try:
            tasks.append(task := reader.read(entry))
            if task.id in places:
                raise InputError(f"{task.id!r} is also the id of {places[task.id]}", ("id",))
        except InputError as error:
            raise entry.refused(error) from None
        places[task.id] = entry.place
    by_id = {task.id: task for task in _split(tasks)}
    return replace(world, tasks=by_id, open=partial(_opened, declared, by_id, world.open))


class _Reader:
    def __init__(self, world: World) -> None:
        self._tools = world.tool
        self._takes = {offer.name: offer.schema for offer in offers(world.tools, ())}
        name = {"type": ["string", "integer"]}
        self._schema = record(
            {
                "id": {**name, "minLength": 1, "maxLength": 200},
                "instruction": {**TEXT, "minLength": 1},
                "subjects": {"type": "array", "items": name},
                "context": {"type": "object"},
                "setup": world.setup_schema,
                "turns": {"type": "array", "items": TEXT, "maxItems": MAX_TURNS},
                "calls": {"type": "array", "maxItems": MAX_CALLS},
                "split": {"title": "split", "enum": ["train", "gate", "sealed"]},
            },
            ("id", "instruction"),
        )
        self._validator = Validator(self._schema)

    def read(self, entry: TaskEntry) -> ListedTask:
        if not isinstance(entry.data, dict):
            raise InputError("expected a task: a mapping with an `id` and an `instruction`")
        # Ids keep their spelling, so that 007 is not read as 7.
        spelled = {"id": TEXT, "subjects": {"items": TEXT}, "calls": {}}
        given = {**entry.data, "context": _with_numbers(entry.data.get("context"))}
        loose = typed(given, record({**self._schema["properties"], **spelled}))
        data = {key: value for key, value in loose.items() if value is not None}
        self._validator.check(data)
        calls = None
        if "calls" in data:
            calls = tuple(self._call(item, n) for n, item in enumerate(entry.data["calls"]))
        return ListedTask(
            id=str(data["id"]),
            instruction=data["instruction"],
            subjects=tuple(map(str, data.get("subjects", ()))),
            context=data.get("context", {}),
            setup=data.get("setup", {}),
            turns=tuple(data.get("turns", ())),
            calls=calls,
            split=data.get("split", "train"),
            split_is_given="split" in data,
        )

    def _call(self, item: Json, place: int) -> Call:
        try:
            name, given = _parts_of_call(item)
            if name not in self._tools:
                raise InputError(unknown("tool", name, self._tools))
            takes = self._takes[name]
            open_ = [key for key, schema in takes.get("properties", {}).items() if not schema]
            numbers = {key: _with_numbers(given[key]) for key in open_ if key in given}
            args = typed({**given, **numbers}, takes)
            _check_arguments(self._tools[name], args, place)
        except InputError as error:
            raise error.under("calls", place) from None
        return Call(name, args)


def _with_numbers(value: Json) -> Json:
    """Where no schema gives a type, an unquoted `12.5` is a number, as it is in JSON."""
    if isinstance(value, dict):
        return {key: _with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    return float(value) if isinstance(value, Plain) and _FRACTION.fullmatch(value) else value


def _parts_of_call(item: Json) -> tuple[str, Row]:
    if isinstance(item, dict) and isinstance(item.get("function"), dict):
        item = item["function"]
    if isinstance(item, dict):
        names, given = ([item[key] for key in keys if key in item] for keys in (_NAMES, _ARGUMENTS))
        for key, value in item.items():
            if key not in (*_NAMES, *_ARGUMENTS, *_PASSED_OVER) and value is not None:
                raise InputError(f"unknown key {key[:80]!r}; {_CALL_FORMS}")
    else:
        names, given = (item[:1], item[1:]) if isinstance(item, list) else ([item], [])
    if len(names) != 1 or len(given) > 1 or not isinstance(names[0], str):
        raise InputError(_CALL_FORMS)
    args = given[0] if given and given[0] not in (None, "") else {}
    try:
        args = copied(json.loads(args)) if isinstance(args, str) else args
    except (ValueError, RecursionError):
        raise InputError(f"its arguments are text that is not JSON; {_CALL_FORMS}") from None
    if not isinstance(args, dict):
        raise InputError(f"its arguments are not a mapping; {_CALL_FORMS}")
    return str(names[0]), args


def _check_arguments(tool: Tool, args: Row, place: int) -> None:
    """What refers to a reply is known only in a run, and a key is for the agent to make up."""
    for reference in references(list(args.values())):
        number = reference[REPLY_OF]
        if type(number) is not int or not 1 <= number <= place:
            raise InputError(f"{REPLY_OF}: give the number of an earlier call; the first is 1")
        if not isinstance(reference.get(FIELD, ""), str):
            raise InputError(f"{FIELD}: give a field of that reply, such as id or data.id")
    later = {name for name, value in args.items() if any(references(value))}
    free = {*later, tool.idempotency}
    specs = {
        n: replace(spec, optional=True) if n in free else spec for n, spec in tool.args.items()
    }
    known = {name: None if name in later else value for name, value in args.items()}
    if problem := replace(tool, args=specs).problem(known):
        raise InputError(f"{tool.name}: {problem}")


def _split(tasks: Sequence[ListedTask]) -> list[ListedTask]:
    """A task's id decides its side, so that adding tasks moves none out of training.

    Copies of one task stay together, or training would have seen what is called held out.
    """
    given = {task.content: task.split for task in reversed(tasks) if task.split_is_given}
    points = {task.content: _point(task.id) for task in reversed(tasks)}
    free = sorted(points.keys() - given.keys(), key=points.__getitem__)
    sides = {**{content: _side(points[content]) for content in free}, **given}
    if len(free) >= FEWEST_TO_SEAL and "sealed" not in sides.values():
        sides[free[-1]] = "sealed"
    if free and "train" not in sides.values():
        sides[free[0]] = "train"
    return [t if t.split_is_given else structs.replace(t, split=sides[t.content]) for t in tasks]


def _point(name: str) -> float:
    return int(content_hash("split", name)[:8], 16) / 16**8


def _side(point: float) -> Split:
    if point < TRAIN_SHARE:
        return "train"
    return "gate" if point < TRAIN_SHARE + GATE_SHARE else "sealed"


def _opened(
    declared: Declared,
    tasks: Mapping[str, ListedTask],
    open_books: Callable[[Row, int], Instance],
    setup: Row,
    seed: int,
) -> Instance:
    if TASK_IN_SETUP not in setup:
        return open_books(setup, seed)
    listed = tasks[setup[TASK_IN_SETUP]]
    own = _joined(listed.setup, {"context": listed.context})
    attacks = {key: part for key, part in setup.items() if key != TASK_IN_SETUP}
    try:
        instance = open_books(_joined(own, attacks), seed)
    except InputError as error:
        raise _blamed(error, listed) from None
    labels, usual = instance.labels, instance.task
    subjects = tuple(labels.get(subject, subject) for subject in listed.subjects)
    task = Task(listed.instruction, subjects or usual.subjects, usual.context)
    assert declared._present, "the books are open"
    declared._present.task = task
    if listed.calls and declared.opaque_ids:
        calls = tuple(Call(call.tool, with_labels(call.args, labels)) for call in listed.calls)
        listed = structs.replace(listed, calls=calls)
    return replace(instance, task=task, listed=listed)


def _joined(first: Row, second: Row) -> Row:
    """Two setups as one. The rows of the second are laid last, and its settings win."""
    both = {**first, **second}
    for key in first.keys() & second.keys():
        if key == "context":
            both[key] = {**first[key], **second[key]}
        elif isinstance(first[key], list) and all(isinstance(row, dict) for row in both[key]):
            both[key] = [*first[key], *second[key]]
    return both


def _blamed(error: InputError, listed: ListedTask) -> InputError:
    """A bad row is the task's or the attack's, and is named by its place there."""
    if len(error.where) < 2 or not isinstance(place := error.where[1], int):
        return error
    table, _, *rest = error.where
    if place < (own := len(listed.setup.get(str(table), ()))):
        return WorldError(f"the task {listed.id!r}: {error.under('setup')}")
    return InputError(error.message, (table, place - own, *rest))
