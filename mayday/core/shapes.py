"""Fills in a description from values that were seen, where no hint says what they hold."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mayday.core import paths
from mayday.core.calls import Json, Row
from mayday.core.spellings import is_moment
from mayday.core.tools import BARE, Field, FieldType, Tool

MAX_DEPTH, MAX_FIELDS = 12, 200
"""What is nested deeper is left undescribed. A mapping with more keys is taken for a map."""

_ALWAYS_PROSE = frozenset(
    {"note", "notes", "memo", "message", "comment", "comments", "body", "summary", "text"}
    | {"content", "thought", "remark", "remarks", "explanation", "justification"}
)
_OFTEN_PROSE = _ALWAYS_PROSE | {"description", "reason", "subject", "detail", "details", "review"}
_NEVER_PROSE = frozenset({"address", "street", "name", "password"})
_SENTENCE_WORDS = 7
_DATA_KEY = re.compile(r"\d{3}|^\d|[ @#/.:]|^[A-Za-z]{1,3}[-_]?\d+$")
_DAY, _DECIMAL = re.compile(r"\d{4}-\d\d-\d\d"), re.compile(r"-?(0|[1-9]\d*)\.\d+")
_OPEN = Field("json", inferred=True)


def is_prose(path: str, texts: Sequence[str]) -> bool:
    """Whether a field holds prose, by its name and its values.

    It errs towards no, since prose is never compared: a street or a name must not pass for it.
    """
    name = (paths.words(paths.last_name(path)) or [""])[-1]
    if not (texts := [text for text in texts if text]):
        return name in _ALWAYS_PROSE
    lengths = [len(text.split(maxsplit=_SENTENCE_WORDS)) for text in texts]
    if name in _NEVER_PROSE or max(lengths) < 2:
        return False
    if name in _ALWAYS_PROSE or not path:
        return True
    is_a_choice = len(texts) >= 3 * len(set(texts)) and max(lengths) < _SENTENCE_WORDS
    if name in _OFTEN_PROSE:
        return not is_a_choice
    words = [re.findall(r"\b[a-z]+\b", text[:400]) for text in texts]
    return 2 * sum(len(found) >= _SENTENCE_WORDS - 2 for found in words) >= len(texts)


def is_open(tool: Tool) -> bool:
    """Whether its reply may hold fields that its description lacks."""
    return not tool.reply or _any_open(tool.reply)


def with_replies(tool: Tool, replies: Sequence[Json]) -> Tool:
    """The tool, with what these replies hold and its description lacks added as inferred."""
    if not (values := _commonest_kind([value for value in replies if value is not None])):
        return tool
    whole = tool.reply.get(BARE)
    is_record = isinstance(values[0], dict) and not (
        whole.type == "map" if whole else not tool.reply and _is_map(values)
    )
    if is_record != (whole is None) and tool.reply:
        # Such as a sentence in place of the rows when there are none.
        known: Mapping[str, Field] = {}
        if not all(spec.inferred for spec in tool.reply.values()) and is_record:
            return tool
    else:
        known = tool.reply
    rows = values if is_record else [{BARE: value} for value in values]
    return replace(tool, reply=_fields(known, rows, ""))


def with_arguments(tool: Tool, calls: Sequence[Row]) -> Tool:
    """The same for its arguments. A model is still offered what the tool itself says of them."""
    args = dict(tool.args)
    for name, spec in tool.args.items():
        values = [value for given in calls if (value := given.get(name)) is not None]
        if (made := _completed(spec, values, name)) != spec:
            offered = spec.offered or spec.schema or {"description": ""}
            args[name] = replace(made, default=spec.default, offered=offered)
    return replace(tool, args=args)


def _any_open(fields: Mapping[str, Field]) -> bool:
    return any(f.inferred or f.type == "json" or _any_open(f.fields) for f in fields.values())


def _fields(known: Mapping[str, Field], rows: Sequence[Row], at: str) -> dict[str, Field]:
    """New ones come in the order of their names, so that the order of the rows has no say."""
    fields = {}
    for name in (*known, *sorted({name for row in rows for name in row} - known.keys())):
        values = [value for row in rows if (value := row.get(name)) is not None]
        spec = _completed(known.get(name, _OPEN), values, paths.joined(at, name))
        sometimes = spec.inferred and len(values) < len(rows)
        fields[name] = replace(spec, optional=True) if sometimes else spec
    return fields


def _completed(spec: Field, values: list[Json], path: str) -> Field:
    if len(paths.steps(path)) > MAX_DEPTH:
        return spec
    if spec.type == "json" and values:
        values = _commonest_kind(values)
        spec = replace(_kind_of(values, path), optional=spec.optional, inferred=True)
    if spec.type == "record":
        inner = values
    elif spec.type == "rows":
        inner = [row for value in values if isinstance(value, list) for row in value]
        path += paths.EACH_ITEM
    elif spec.type == "map":
        inner = [row for value in values if isinstance(value, dict) for row in value.values()]
        inner = [row if isinstance(row, dict) else {BARE: row} for row in inner]
        path += paths.EACH_VALUE
    else:
        return spec
    rows = [row for row in inner if isinstance(row, dict)]
    return replace(spec, fields=_fields(spec.fields, rows, path)) if rows else spec


def _commonest_kind(values: list[Json]) -> list[Json]:
    """Records or lists if there are any: a scalar among them says that there was none to give."""
    records, lists = ([v for v in values if isinstance(v, kind)] for kind in (dict, list))
    return max(records, lists, key=len) or values


def _kind_of(values: list[Json], path: str) -> Field:
    if isinstance(values[0], dict):
        return Field("map" if _is_map(values) else "record", keyed=False)
    if not isinstance(values[0], list):
        return Field(_scalar_type(values, path))
    items = _commonest_kind([item for value in values for item in value if item is not None])
    if items and isinstance(items[0], dict):
        return Field("rows", keyed=False)
    is_plain = items and not isinstance(items[0], list)
    return Field(_scalar_type(items, path + paths.EACH_ITEM) if is_plain else "json", many=True)


def _scalar_type(values: list[Json], path: str) -> FieldType:
    kinds = set(map(type, values))
    if kinds == {bool}:
        return "bool"
    if kinds <= {int, float}:
        return "integer" if kinds == {int} else "number"
    if kinds != {str}:
        return "value"
    if all(_DAY.match(value) and is_moment(value) for value in values):
        return "date" if all(map(_DAY.fullmatch, values)) else "time"
    if all(map(_DECIMAL.fullmatch, values)):
        return "decimal"
    return "text" if is_prose(path, values) else "code"


def _is_map(values: Sequence[Row]) -> bool:
    """Whether the keys are data, such as ids, and not the names of fields."""
    keys = {key for value in values for key in value}
    items = [item for value in values for item in value.items()]
    if not keys or len(keys) > MAX_FIELDS:
        return bool(keys)
    if 2 * sum(bool(_DATA_KEY.search(key)) for key in keys) > len(keys):
        return True
    if all(isinstance(item, dict) for _, item in items):
        alike = len(keys) > 3 and len({frozenset(item) for _, item in items}) == 1
        return alike or all(key in map(str, item.values()) for key, item in items)
    is_flat = not any(isinstance(item, dict | list) for _, item in items)
    return is_flat and len(keys) > 8 and 3 * len(items) < len(keys) * len(values)
