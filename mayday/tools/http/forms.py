"""Forms and query strings as nested values: `card[number]=1&items[0][id]=a&tags[]=x`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

from mayday.core.calls import Json, Row, listed
from mayday.core.tools import Field
from mayday.tools.http.messages import Refused

MAX_FIELDS, MAX_DEPTH = 2000, 16
_NESTED = re.compile(r"([^\[\]]+)((?:\[[^\[\]]+\])*)(\[\])?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def decoded(text: str) -> Row:
    """Every value is text. A name that is given several times has a list."""
    try:
        pairs = parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)
    except ValueError:
        raise Refused(f"a form or a query is UTF-8, with at most {MAX_FIELDS} fields") from None
    form: Row = {}
    for name, value in pairs:
        *above, last = steps_of(name)
        holder = form
        for step in above:
            holder = holder.setdefault(step, {}) if isinstance(holder, dict) else holder
        if not isinstance(holder, dict) or isinstance(holder.get(last), dict):
            raise Refused(f"{name[:80]} is given both as a value and as a record")
        if len(above) > MAX_DEPTH:
            raise Refused(f"{name[:80]} is nested more than {MAX_DEPTH} deep")
        is_list = last in holder or (name.endswith("[]") and name != last)
        holder[last] = [*listed(holder.get(last)), value] if is_list else value
    return {name: _with_lists(value) for name, value in form.items()}


def steps_of(name: str) -> list[str]:
    parts = _NESTED.fullmatch(name)
    return [parts[1], *re.findall(r"[^\[\]]+", parts[2])] if parts else [name]


def _with_lists(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    inner = {name: _with_lists(item) for name, item in value.items()}
    places = [str(place) for place in range(len(inner))]
    return [inner[place] for place in places] if inner.keys() == {*places} else inner


def encoded(form: Row, indexed: bool) -> str:
    return urlencode([pair for name in form for pair in _pairs(name, form[name], indexed)])


def _pairs(name: str, value: Json, indexed: bool) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _pairs(f"{name}[{key}]", item, indexed)
    elif isinstance(value, list):
        for place, item in enumerate(value):
            is_flat = not (indexed or isinstance(item, dict | list))
            yield from _pairs(name if is_flat else f"{name}[{place}]", item, indexed)
    elif value is not None:
        yield name, text_of(value)


def text_of(value: Json) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def typed(value: Json, spec: Field | None) -> Json:
    """Text as the number or the flag that it spells, wherever that is spelled the same again."""
    is_open = spec is None or spec.inferred or spec.type == "json"
    if spec and not is_open and (spec.many or spec.type == "rows"):
        return [_typed(item, spec, is_open) for item in listed(value)]
    return _typed(value, spec, is_open)


def _typed(value: Json, spec: Field | None, is_open: bool) -> Json:
    if isinstance(value, list):
        return [_typed(item, spec, is_open) for item in value]
    if isinstance(value, dict):
        return {name: typed(item, spec and spec.fields.get(name)) for name, item in value.items()}
    kind = "integer" if is_open or not spec or (spec.type == "id" and spec.schema) else spec.type
    if kind in ("integer", "money", "number") and _INTEGER.fullmatch(value):
        return int(value)
    with suppress(ValueError):
        if kind == "number" and "." in value and repr(float(value)) == value:
            return float(value)
    return value == "true" if kind == "bool" and value in ("true", "false") else value
