"""Fields that the user sets in every request to a model, such as how hard it is to reason."""

from collections.abc import Iterable, Sequence

from msgspec import DecodeError, json

from mayday.core.calls import Json, Row
from mayday.core.errors import InputError
from mayday.llm.dialects.base import Dialect

EFFORT = "reasoning_effort"
"""Stands for the field that each API has for it."""
_NOT_SETTINGS = (
    *("model", "messages", "input", "system", "instructions", "tools"),
    *("stream", "stream_options", "background", "count_tokens"),
)


def given_settings(texts: Iterable[str]) -> Row:
    """From `PATH=VALUE`. A value is JSON, or else text."""
    settings = {}
    for text in texts:
        path, _, value = text.partition("=")
        if not value or not all(name.isidentifier() for name in path.split(".")):
            raise InputError(
                f"--model-setting {text[:80]!r}: give NAME=VALUE, such as {EFFORT}=low"
            )
        if (field := path.partition(".")[0]) in _NOT_SETTINGS:
            raise InputError(f"--model-setting: {field} is set by MAYDAY or by the agent")
        try:
            settings[path] = json.decode(value)
        except (DecodeError, RecursionError, UnicodeError):
            if value.startswith(("{", "[")):
                raise InputError(f"--model-setting: the value of {path} is not JSON") from None
            settings[path] = value
    return settings


def with_settings(body: Row, settings: Row, dialect: Dialect) -> Row:
    """They take the place of the request's own. `null` takes a field out."""
    for path, value in settings.items():
        body = _set(body, (dialect.effort if path == EFFORT else path).split("."), value)
    return body


def _set(record: Json, path: Sequence[str], value: Json) -> Row:
    changed = dict(record) if isinstance(record, dict) else {}
    name, *rest = path
    changed[name] = (_set(changed.get(name), rest, value) or None) if rest else value
    if changed[name] is None:
        del changed[name]
    return changed
