"""Picks fields out of rows by path, and compares them by value, for assertions and ready checks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache

from msgspec import UNSET, to_builtins

from mayday.core import paths
from mayday.core.calls import Json, Row
from mayday.core.canonical import canonical, number
from mayday.core.errors import unknown
from mayday.core.verdict import Inconclusive

_ONE_SPELLING = re.compile(r"[^0-9-].{0,30}")
"""Too short for a UUID, and neither a number nor a time."""
_KINDS = ((bool, "true or false"), (int | float, "numbers"), (list, "lists"), (dict, "mappings"))


def picked(row: Json, fields: Sequence[str]) -> list[Row]:
    """The fields of a row, by path; `UNSET` for one that it lacks.

    Paths through a list give one record for each item, so that an item keeps its fields together.
    """
    plain, lists = _grouped(tuple(fields))
    found = [{path: next(iter(paths.values_at(row, path)), UNSET) for path in plain}]
    for head, tails in lists.items():
        items = [one for item in paths.values_at(row, head) for one in picked(item, [*tails])]
        found = [
            {**outer, **{tails[tail]: value for tail, value in item.items()}}
            for outer in found
            for item in items
        ]
    return found


def fits(record: Row, where: Mapping[str, Json]) -> bool:
    return all(equal(record[path], wanted) for path, wanted in where.items())


def likely(rows: dict[str, Row], where: Mapping[str, Json]) -> Iterable[tuple[str, Row]]:
    """A quick first cut of a large table, by a value that has only one spelling."""
    for path, wanted in where.items():
        if path.isidentifier() and isinstance(wanted, str) and _ONE_SPELLING.fullmatch(wanted):
            return [(key, row) for key, row in rows.items() if row.get(path) == wanted]
    return rows.items()


def equal(found: Json, wanted: Json) -> bool:
    """By value: YAML cannot tell 7 from "7", nor 19.90 from "19.9", in a table with no types."""
    if found is UNSET or found is None:
        return wanted is None
    return bool(found == wanted or spelled(found) == spelled(wanted))


def spelled(value: Json) -> Json:
    """The canonical form, also of a Python value that a user gives, such as a UUID or a date."""
    plain = isinstance(value, str | int | float | Decimal | dict | list | None)
    return canonical(value if plain else to_builtins(value))


def amount(value: Json, field: str, table: str) -> Decimal:
    if value is None or value is UNSET:
        return Decimal()
    if (found := number(value)) is None:
        raise Inconclusive(f"{field} in {table} is {str(value)[:40]!r}, which is no number")
    return found


def require_fields(
    table: str, rows: Iterable[Row], fields: Iterable[str], where: Mapping[str, Json]
) -> None:
    """A misspelt field, or a value of the wrong type, must not make a check that cannot fail."""
    lacking: dict[str, Row] = {}
    unfit: dict[str, str] = {}
    open_yet = {*fields, *where}
    for row in rows:
        if not open_yet:
            return
        for path in [*open_yet]:
            for value in (record[path] for record in picked(row, [path])):
                if value is UNSET:
                    lacking[path] = row
                elif path in where and (kind := _unfit(value, where[path])):
                    unfit[path] = kind
                elif value is not None or path not in where or where[path] is None:
                    open_yet.discard(path)
                else:
                    unfit.setdefault(path, "")
            if not _has_list(row, path):
                lacking[path] = row
    for path in sorted(open_yet):
        if unfit.get(path):
            wanted = where[path]
            raise Inconclusive(f"{path} in {table} holds {unfit[path]}, so it is never {wanted!r}")
        if path in lacking and path not in unfit:
            known = {*lacking[path], *(known for known, _ in paths.leaves(lacking[path]))}
            raise Inconclusive(f"in {table}: {unknown('field', path, sorted(known))}")


def _has_list(row: Row, path: str) -> bool:
    heads = _grouped((path,))[1]
    return all(paths.places(row, head[: -len(paths.EACH_ITEM)]) for head in heads)


def _unfit(value: Json, wanted: Json) -> str:
    """What kind of value this is, if `wanted` could equal none of its kind."""
    if value is None or wanted is None:
        return ""
    if isinstance(value, str):
        return "text" if isinstance(wanted, bool | list | dict) else ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        is_flag = isinstance(wanted, bool) and value in (0, 1)
        return "numbers" if number(wanted) is None and not is_flag else ""
    if isinstance(value, bool) and wanted in (0, 1):
        return ""
    return next(n if not isinstance(wanted, k) else "" for k, n in _KINDS if isinstance(value, k))


@lru_cache(maxsize=1024)
def _grouped(fields: tuple[str, ...]) -> tuple[list[str], dict[str, dict[str, str]]]:
    """The paths that name one place; and by the first list on its way, the rest of each other."""
    lists: dict[str, dict[str, str]] = {}
    for path in (path for path in fields if not paths.is_single(path)):
        each = (paths.EACH_ITEM, paths.EACH_VALUE)
        cut = min(path.index(mark) + len(mark) for mark in each if mark in path)
        lists.setdefault(path[:cut], {})[path[cut:].removeprefix(".")] = path
    return [path for path in fields if paths.is_single(path)], lists
