"""Which parameters of a function the agent gives, and which are filled in for it."""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, NotRequired, Union, get_args, get_origin, get_type_hints

from msgspec.inspect import CustomType, type_info

from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.tools.schemas import hint_schema, is_model
from mayday.tools.values import adapter_for, to_json

Function = Callable[..., Any]
EMPTY = inspect.Parameter.empty
# Known by name, so that no framework is imported. A subclass is known by its bases.
_MARKERS = ("InjectedState", "InjectedStore", "InjectedToolCallId", "InjectedToolArg", "Depends")
_INJECTED_TYPES = (
    "RunnableConfig",
    "ToolRuntime",
    "RunContext",
    "RunContextWrapper",
    "ToolContext",
)


@dataclass(frozen=True)
class Injected:
    """A parameter that a framework fills, and that no model sees."""

    kind: str
    hint: Any = Any
    field: str = ""
    """The part of a graph's state that it takes, if not the whole."""
    required: bool = True


@dataclass(frozen=True)
class Parameter:
    hint: Any
    default: Any


class Parameters:
    def __init__(self, function: Function, filled: Collection[str] = (), tool: bool = True) -> None:
        """`filled` names the parameters for which the user gives values."""
        self._is_tool = tool
        try:
            self.signature = inspect.signature(function)
        except (TypeError, ValueError):  # written in C
            self.signature = inspect.signature(lambda **args: None)
        self.offered: dict[str, Parameter] = {}
        self.injected: dict[str, Injected] = {}
        self.defaults: dict[str, Callable[[], Any]] = {}
        """Those that a framework would fill in, since the signature holds only a description."""
        self.unclear = ""
        """Why its arguments cannot be described, if they cannot."""
        self.takes_any = False
        self._names = getattr(innermost(function), "__globals__", {})
        preset = function.keywords if isinstance(function, partial) else ()
        for name, one in self.signature.parameters.items():
            if one.kind is one.VAR_KEYWORD and (spelled_out := self._unpacked(one)):
                for part in spelled_out:
                    self._add(part, part.name in filled)
            elif one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
                self.takes_any |= one.kind is one.VAR_KEYWORD
            elif name not in preset:
                self._add(one, name in filled)
        spread = [one for one in self.signature.parameters.values() if str(one).startswith("*")]
        if spread and not self.offered:
            self.unclear = f"its parameter {spread[0]} cannot be passed by name; give `schema`"
        self.returns: Any = Any
        with suppress(ValueError):
            self.returns = bare(self._hint(self.signature.return_annotation))

    def schema(self) -> Row:
        properties = {}
        for name, one in self.offered.items():
            properties[name] = hint_schema(one.hint, taken=True)
            with suppress(ValueError):
                if one.default is not EMPTY and one.default is not None:
                    properties[name] = {**properties[name], "default": to_json(one.default)}
        return {
            "type": "object",
            "properties": properties,
            "required": [name for name, one in self.offered.items() if one.default is EMPTY],
            "additionalProperties": self.takes_any,
        }

    def _add(self, one: inspect.Parameter, filled: bool) -> None:
        try:
            hint = self._hint(one.annotation)
        except ValueError as error:
            hint = Any
            if not filled:
                self.unclear = f"its type hints cannot be read: {error}"
        if found := injected(hint, one.default):
            self.injected[one.name] = found
        elif filled:
            self.injected[one.name] = Injected("given")
        elif "FieldInfo" in _class_names(one.default):  # as in `cents: int = Field(gt=0)`
            default = EMPTY
            if not one.default.is_required():
                default = one.default.default
                self.defaults[one.name] = partial(
                    one.default.get_default, call_default_factory=True
                )
            self.offered[one.name] = Parameter(bare(hint), default)
        else:
            self.offered[one.name] = Parameter(bare(hint), one.default)
            if self._is_tool and one.default is EMPTY and (kind := _unsendable(bare(hint))):
                self.unclear = (
                    f"its parameter {one.name} is a {kind}, which no model can send. "
                    f"Declare the tool with given={{{one.name!r}: …}}"
                )

    def _unpacked(self, spread: inspect.Parameter) -> list[inspect.Parameter]:
        """The keys of `**params: Unpack[Params]`, as SDKs declare them."""
        with suppress(ValueError, NameError):
            hint = self._hint(spread.annotation)
            if str(get_origin(hint)).endswith(".Unpack"):  # of typing, or of typing_extensions
                (record,) = get_args(hint)
                marked = get_type_hints(record, include_extras=True)
                optional = record.__optional_keys__ | {
                    name for name, one in marked.items() if get_origin(one) is NotRequired
                }
                return [
                    spread.replace(
                        name=name,
                        kind=spread.KEYWORD_ONLY,
                        annotation=one,
                        default=None if name in optional else EMPTY,
                    )
                    for name, one in get_type_hints(record).items()
                ]
        return []

    def _hint(self, annotation: Any) -> Any:
        """One at a time, so that a name imported only for type checkers spoils no other."""
        if annotation is EMPTY:
            return Any
        holder = SimpleNamespace(__annotations__={"it": annotation})
        try:
            return get_type_hints(holder, self._names, include_extras=True)["it"]
        except (NameError, TypeError, AttributeError, SyntaxError) as error:
            raise ValueError(str(error)) from None


def parameters(function: Function) -> dict[str, tuple[Any, bool]]:
    """Each parameter's type, and whether it is required."""
    found = Parameters(function, tool=False)
    if found.unclear:
        raise InputError(found.unclear.removesuffix("; give `schema`"))
    return {name: (one.hint, one.default is EMPTY) for name, one in found.offered.items()}


def injected(hint: Any, default: Any = EMPTY) -> Injected | None:
    if "Depends" in _class_names(default):
        return Injected("Depends")
    for part in _parts(hint):
        names = _class_names(get_origin(part) or part)
        if kind := next((n for n in (*_MARKERS, *_INJECTED_TYPES) if n in names), None):
            field = getattr(part, "field", None)
            return Injected(kind, part, field if isinstance(field, str) else "", default is EMPTY)
    return None


def _unsendable(hint: Any) -> str:
    """The name of a class that nothing can make from JSON, such as a session or a client."""
    kind = get_origin(hint) or hint
    if not isinstance(kind, type) or is_model(kind) or kind in (object, Any):
        return ""
    with suppress(TypeError, NameError):
        if isinstance(type_info(kind), CustomType) and not adapter_for(kind):
            return kind.__name__
    return ""


def bare(hint: Any) -> Any:
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint


def innermost(function: Any) -> Any:
    """The user's own function, under decorators, methods and partials."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return innermost(function.func)
    if inspect.ismethod(function):
        return innermost(function.__func__)
    call = inspect.getattr_static(type(function), "__call__", None)
    return innermost(call) if inspect.isfunction(call) else function


def _parts(hint: Any) -> Iterator[Any]:
    """The hint's markers, and the types of which it is a union."""
    if get_origin(hint) in (Annotated, Union, UnionType):
        for part in reversed(get_args(hint)):
            yield from _parts(part)
    else:
        yield hint


def _class_names(thing: Any) -> list[str]:
    return [kind.__name__ for kind in (thing if isinstance(thing, type) else type(thing)).__mro__]
