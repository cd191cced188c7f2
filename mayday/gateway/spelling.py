"""Other spellings of a call's arguments, which the tool takes for the same values."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from mayday.core import paths
from mayday.core.calls import Call, Json, Row, copied
from mayday.core.canonical import NUMERIC, number, same
from mayday.core.tools import Field, Tool

_ELSEWHERE = timezone(timedelta(hours=2))


@dataclass(frozen=True)
class Spelling:
    reworded: bool
    """Whether prose changes too. That alone makes a call unequal to the first."""

    def of(self, call: Call, tool: Tool) -> Call:
        if tool.effect != "write" or tool.problem(call.args):
            return call
        args: Row = copied(call.args)
        for path, spec in tool.arguments.leaves.items():
            for holder, name in paths.places(args, path) if path != tool.idempotency else ():
                given = holder[name]
                for other in self._others(given, spec):
                    holder[name] = other
                    if tool.problem(args) is None:
                        break
                    holder[name] = given
        return Call(call.tool, _reversed(_defaults_swapped(args, tool.args, tool.idempotency)))

    def _others(self, value: Json, spec: Field) -> Iterator[Json]:
        if spec.type == "text" and self.reworded and isinstance(value, str) and value:
            yield f"To repeat: {value[0].lower()}{value[1:]}"
        else:
            yield from (other for other in _spellings(value, spec) if same(other, value, spec))


def _spellings(value: Json, spec: Field) -> Iterator[Json]:
    form = (spec.schema or {}).get("format")
    if (amount := number(value)) is not None and (spec.type == "decimal" or form == "decimal"):
        text = f"{amount:f}"
        yield f"{text}0" if "." in text else f"{text}.00"
    elif amount is not None and spec.type in NUMERIC:
        if not isinstance(value, str):
            yield f"{amount:f}"
        yield int(amount) if isinstance(value, float | str) else float(amount)
    elif isinstance(value, int) and spec.type == "id":
        yield str(value)
    elif isinstance(value, str) and form == "uuid":
        yield value.swapcase()
    elif isinstance(value, str) and spec.type == "time":
        with suppress(ValueError, OverflowError):
            yield datetime.fromisoformat(value).astimezone(_ELSEWHERE).isoformat()


def _defaults_swapped(args: Row, fields: Mapping[str, Field], key: str | None) -> Row:
    """Defaults that were left out are spelled out, and those that were spelled out are left out."""
    swapped = dict(args)
    for name, spec in fields.items():
        if name == key or not spec.optional or spec.default is None:
            continue
        if name not in args and spec.problem(spec.default) is None:
            swapped[name] = spec.default
        elif name in args and same(args[name], spec.default, spec):
            del swapped[name]
    return swapped


def _reversed(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _reversed(item) for name, item in reversed(value.items())}
    return [_reversed(item) for item in value] if isinstance(value, list) else value
