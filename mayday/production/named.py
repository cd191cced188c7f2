"""The operations that a proxy's clients name, which stay open from one call to the next."""

import time
from dataclasses import dataclass

from msgspec import DecodeError, Struct, ValidationError, convert, json

from mayday.core.calls import Json, Row
from mayday.core.errors import InputError, ToolError
from mayday.production.operation import Operation
from mayday.production.protect import Protected

HEADER = "Mayday-Operation"
MAX_OPEN = 10_000
_HOW = "give the operation as an id or {id, subjects, context}"


class Named(Struct, frozen=True, forbid_unknown_fields=True):
    """The operation that a call belongs to. The client says so, and never the model."""

    id: str
    subjects: tuple[str | int, ...] = ()
    context: Row = {}


@dataclass
class Open:
    operation: Operation
    last_used: float
    calls: int = 0


def named_by(given: Json) -> Named:
    try:
        return convert({"id": given} if isinstance(given, str) else given, Named)
    except (ValidationError, RecursionError) as error:
        raise InputError(f"{_HOW}: {error}") from None


def named_in(header: str | None) -> Named | None:
    if header is None:
        return None
    try:
        return named_by(json.decode(header) if header.startswith("{") else header)
    except (DecodeError, RecursionError) as error:
        raise InputError(f"{_HOW}: {error}") from None


def opened(named: Named, among: dict[str, Open], protected: Protected) -> Open:
    if named.id not in among:
        if len(among) >= MAX_OPEN:
            raise ToolError("rate_limited", f"{MAX_OPEN} operations are open; finish some")
        made = protected.operation(named.id, subjects=named.subjects, context=named.context)
        among[named.id] = Open(made, time.monotonic())
    task = among[named.id].operation.task
    if (named.subjects and tuple(map(str, named.subjects)) != task.subjects) or (
        named.context and named.context != task.context
    ):
        raise InputError(f"the operation {named.id!r} is open with other subjects or context")
    return among[named.id]
