"""What passes between an agent and its tools."""

from typing import Any

from msgspec import Struct, field, json

from mayday.core import paths

Json = Any
"""A value made of dicts, lists, strings, numbers, booleans and None."""

Row = dict[str, Json]

OUTCOME_UNKNOWN = ("timeout", "server_error", "cancelled")
"""Errors after which a write may or may not have been saved."""

TURNED_AWAY = ("rate_limited", "unauthorized", "forbidden")
"""Errors that may pass, and after which nothing was saved."""

MARK = "mayday"
"""The key, in a reply, which says that the reply is a guard's."""

LATE_WRITE_SECONDS = 60
"""A write that timed out has either landed this long afterwards, or never will."""


class Task(Struct, frozen=True):
    """The job: `instruction` says it in words, and `subjects` are the ids to decide."""

    instruction: str
    subjects: tuple[str, ...]
    context: Row = field(default_factory=dict)


class Call(Struct, frozen=True):
    tool: str
    args: Row = field(default_factory=dict)

    def with_args(self, args: Row) -> "Call":
        return Call(self.tool, {**self.args, **args})

    def at(self, path: str | None) -> Json:
        """The argument at a field path, or None."""
        return paths.value_at(self.args, path) if path else None

    def with_value(self, path: str, value: Json) -> "Call":
        return Call(self.tool, paths.with_value(self.args, path, value))

    def without(self, *names: str | None) -> "Call":
        """Without the arguments at these field paths."""
        args = {k: v for k, v in self.args.items() if k not in names}
        for path in (name for name in names if name and "." in name):
            args = paths.without(args, path)
        return Call(self.tool, args)

    def names(self, record: str) -> bool:
        """Whether an argument is this id, or holds it at any depth. 7 and "7" are one id."""
        text = str(record)
        number = int(text) if text.isdecimal() and len(text) < 20 else text
        return _holds(self.args, (text, number))


def _holds(value: Json, wanted: tuple[str | int, ...]) -> bool:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return any(_holds(item, wanted) for item in items)
    return not isinstance(value, bool) and value in wanted


Move = Call | tuple[Call, ...]
"""One call, or several that are in flight together."""


class Failure(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str = ""
    retry_after: int | float | None = None
    """With `int`, so that 5 is not read back as 5.0, which would change the digest."""


class Reply(Struct, frozen=True, omit_defaults=True):
    value: Json = None
    error: Failure | None = None

    @staticmethod
    def failed(code: str, message: str = "", retry_after: float | None = None) -> "Reply":
        return Reply(error=Failure(code, message, retry_after))

    @property
    def code(self) -> str | None:
        return self.error.code if self.error else None


def listed(value: Json) -> list[Json]:
    """A value that may be one thing, several or none, as a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def ids_in(value: Json) -> list[str]:
    """One id, several or none, as text."""
    whole = (int(one) if type(one) is float and one.is_integer() else one for one in listed(value))
    return [str(item) for item in whole if isinstance(item, str | int)]


def copied(value: Json) -> Json:
    return json.decode(json.encode(value))
