"""Says where in a user's objects there is something that cannot be a row."""

from collections.abc import Mapping
from typing import Any

from mayday.core.errors import InputError, WorldError
from mayday.sdk.state.cells import is_machinery, is_plain_class, is_record, members
from mayday.sdk.state.keeper import key_text
from mayday.sdk.state.tables import LISTS
from mayday.tools.values import to_json

_MOST_DEPTH = 100


def located(error: WorldError | RecursionError, root: Any) -> WorldError:
    """The same error, with the place to which it is due."""
    if flaw := _flaw(root, "state", {}):
        return WorldError(f"the world's state is not JSON: {flaw}")
    if isinstance(error, WorldError):
        return error
    return WorldError(f"the world's state is not JSON: {error}")


def require_shown(root: Any) -> None:
    """A class that keeps all its rows to itself would pass every run, whatever was written."""
    if isinstance(root, Mapping) or any(map(_holds_rows, members(root).values())):
        return
    private = {**getattr(root, "__dict__", {}), **(getattr(root, "__pydantic_private__", {}) or {})}
    names = [n for n, held in private.items() if n[0] == "_" and isinstance(held, list | dict)]
    if names:
        raise InputError(
            f"the {type(root).__name__} keeps its rows in {', '.join(names)}, and attributes that "
            "begin with _ are not shown. Give `vars(yours)` as the state"
        )
    kinds = type(root).__mro__ if is_plain_class(root.__class__) else ()
    for name, held in (item for kind in kinds for item in vars(kind).items()):
        if name[0].islower() and isinstance(held, list | dict):
            raise InputError(
                f"{name} belongs to the class {type(root).__name__}, and not to the object. Give "
                f'a dict of its tables as the state, such as {{"{name}": yours.{name}}}'
            )


def _holds_rows(value: Any) -> bool:
    return isinstance(value, (*LISTS, Mapping)) or is_record(value)


def _flaw(value: Any, path: str, above: Mapping[int, str]) -> str:
    if id(value) in above:
        return f"{path} refers back to {above[id(value)]}"
    if len(above) > _MOST_DEPTH:
        return f"{path[:80]}… is nested too deeply"
    try:
        if len(above) == 1 and is_machinery(value):
            return ""
        if not _holds_rows(value):
            to_json(value)
            return ""
        is_list = isinstance(value, LISTS)
        items = enumerate(value) if is_list else members(value).items()
        inner = [(f"[{key}]" if is_list else f".{key_text(key)}", item) for key, item in items]
    except (ValueError, WorldError) as error:
        return f"{path}: {str(error).rpartition('JSON: ')[2]}"
    above = {**above, id(value): path}
    return next(filter(None, (_flaw(item, path + step, above) for step, item in inner)), "")
