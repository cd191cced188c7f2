"""A user's real tool: what it takes, and the one way in which it is called."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from mayday.core.calls import Json, Reply, Row, copied
from mayday.core.errors import InputError, ToolError, unknown
from mayday.core.tools import Tool
from mayday.tools import callers
from mayday.tools.awaiting import Loop, settled
from mayday.tools.callers import DivertedCall
from mayday.tools.failures import Errors, of_exception
from mayday.tools.replies import CallOutcome, outcome_of
from mayday.tools.schemas import hint_schema, inlined, kinds_of
from mayday.tools.signatures import Function, Injected, Parameters, innermost
from mayday.tools.values import from_json


@dataclass(frozen=True, kw_only=True)
class Calling:
    """What a user may say of how a tool is called. docs/reference/calling.md explains each."""

    given: Mapping[str, Any] = field(default_factory=dict)
    schema: Row | None = None
    returns: Any = None
    errors: Errors = field(default_factory=dict)
    fails: Callable[[ToolError], Any] | None = None


class Rejected(ValueError):
    """The arguments do not fit, so the tool was not called."""


class RealTool:
    """A function, a method or a partial, plain or async. Other kinds of tool are subclasses."""

    def __init__(self, name: str, function: Function, calling: Calling | None = None) -> None:
        self.name, self.function = name, function
        self.calling = calling = calling or Calling()
        self.parameters = Parameters(function, calling.given)
        self.injected: Mapping[str, Injected] = self.parameters.injected
        self.returns = calling.returns or self.parameters.returns
        """The type hint of its result."""
        self.paired = False
        """Whether it returns its reply together with an artifact, which no model sees."""
        self.unclear = "" if calling.schema else self.parameters.unclear
        """Why its arguments cannot be described, if they cannot."""

    @cached_property
    def description(self) -> str:
        said = specification(self.calling.schema or {}).get("description")
        own = self.function if inspect.isroutine(self.function) else innermost(self.function)
        return str(said or inspect.getdoc(own) or "")

    @cached_property
    def takes(self) -> Row:
        """The JSON Schema of its arguments, with their defaults and formats."""
        own = self._own_schema()
        if not self.calling.schema:
            return own
        said = inlined(specification(self.calling.schema)["parameters"])
        hinted = own.get("properties", {})
        properties = {
            name: {k: v for k, v in hinted.get(name, {}).items() if k in ("default", "format")}
            | part
            for name, part in said.get("properties", {}).items()
            if name not in self.injected and isinstance(part, dict)
        }
        required = [name for name in said.get("required", ()) if name in properties]
        for name in (name for name in own.get("required", ()) if name not in properties):
            raise InputError(f"its parameter {name} is not in `schema`; fill it with `given`")
        return {"type": "object", **said, "properties": properties, "required": required}

    @cached_property
    def gives(self) -> Row:
        """The JSON Schema of its reply. Text may turn out to be JSON, so it promises nothing."""
        schema = hint_schema(self.returns)
        return {} if "string" in kinds_of(schema) and not self.calling.returns else schema

    def expect(self, described: Tool) -> None:
        """Take note of how a version describes it."""

    def call(
        self, args: Row, errors: Errors | None = None, loop: Loop | None = None
    ) -> CallOutcome:
        """Raises `InputError` only where a parameter has nothing to fill it, before the call."""
        asked = callers.asking(self, args)
        if asked and asked.context:
            outcome = asked.context.copy().run(self._call, args, errors, loop, asked)
        else:
            outcome = self._call(args, errors, loop, asked)
        if asked:
            asked.outcomes.append(outcome)
        return outcome

    async def acall(self, args: Row, errors: Errors | None = None) -> CallOutcome:
        """On the running loop, so that cancelling it cancels the tool."""
        asked = callers.asking(self, args)
        with callers.Aside():
            try:
                with ExitStack() as held:
                    result = self._start(args, asked, held)
                    result = await result if inspect.isawaitable(result) else result
                    outcome = self.read(result, args)
            except Exception as error:
                outcome = self._failed(error, errors)
        if asked:
            asked.outcomes.append(outcome)
        return outcome

    def _call(
        self, args: Row, errors: Errors | None, loop: Loop | None, asked: DivertedCall | None
    ) -> CallOutcome:
        with callers.Aside():
            try:
                if not self.injected:
                    return self.read(settled(self._start(args, asked, None), loop), args)
                with ExitStack() as held:
                    return self.read(settled(self._start(args, asked, held), loop), args)
            except Exception as error:
                return self._failed(error, errors)

    def _start(self, args: Row, asked: DivertedCall | None, held: ExitStack | None) -> Any:
        given = {}
        for name, value in args.items():
            if name not in self._properties and (name in self.injected or not self._takes_any):
                raise Rejected(unknown("argument", name, self._properties))
            if asked and name in asked.values and asked.args.get(name) == value:
                given[name] = asked.values[name]
            elif value is not None or name in self._required:
                given[name] = None if value is None else self._argument(name, value)
        for name in self._required:
            if name not in given:
                if "null" not in kinds_of(self._properties.get(name)):
                    raise Rejected(f"{name} is required")
                given[name] = None
        return self._invoke(given | self._filled(asked, held) if held else given, asked)

    def _filled(self, asked: DivertedCall | None, held: ExitStack) -> Row:
        """What the caller passed wins, then what the user has given, then a stand-in."""
        filled = {}
        for name, wanted in self.injected.items():
            if asked and name in asked.injected:
                filled[name] = asked.injected[name]
            elif name in self.calling.given:
                filled[name] = _provided(self.calling.given[name], held)
            else:
                filled |= callers.stand_in(self.name, name, wanted)
        return filled

    def _argument(self, name: str, value: Json) -> Any:
        offered = self.parameters.offered.get(name)
        try:
            if offered is None or offered.hint is Any:
                return copied(value)
            return from_json(value, offered.hint)
        except ValueError as error:
            raise Rejected(f"{name}: {error}") from None

    def _invoke(self, given: Row, asked: DivertedCall | None) -> Any:
        for name in self.parameters.defaults.keys() - given.keys():
            given[name] = self.parameters.defaults[name]()
        by_place = [given.pop(name) for name in self._by_place if name in given]
        return self.function(*by_place, **given)

    def read(self, result: Any, args: Row) -> CallOutcome:
        return outcome_of(result, args, prose=self.calling.returns is str)

    def _failed(self, error: Exception, errors: Errors | None) -> CallOutcome:
        if isinstance(error, callers.Unfilled):
            raise error
        if isinstance(error, Rejected):
            return CallOutcome(Reply.failed("invalid", str(error)))
        failure = of_exception(error, {**self.calling.errors, **(errors or {})})
        return CallOutcome(Reply(error=failure), raised=error)

    def _own_schema(self) -> Row:
        return self.parameters.schema()

    @cached_property
    def _properties(self) -> Row:
        return self.takes.get("properties") or {}

    @cached_property
    def _required(self) -> list[str]:
        return list(self.takes.get("required", ()))

    @cached_property
    def _takes_any(self) -> bool:
        return bool(self.takes.get("additionalProperties"))

    @cached_property
    def _by_place(self) -> list[str]:
        given = self.parameters.signature.parameters.values()
        return [one.name for one in given if one.kind is one.POSITIONAL_ONLY]


def specification(schema: Any) -> Row:
    """A tool as model APIs describe one, from that or from the bare schema of its arguments."""
    if isinstance(schema, dict):
        said = schema["function"] if isinstance(schema.get("function"), dict) else schema
        held = (said[key] for key in ("parameters", "input_schema", "inputSchema") if key in said)
        takes = next(held, said if "properties" in said else {})
        if (
            isinstance(takes, dict)
            and isinstance(takes.get("properties", {}), dict)
            and isinstance(takes.get("required", []), list)
        ):
            return {**said, "parameters": takes}
    raise InputError("schema: give a JSON Schema, or a tool as a model's API takes it")


def _provided(given: Any, held: ExitStack) -> Any:
    """A function gives a value for each call. One that yields it is resumed after the call."""
    if inspect.isgeneratorfunction(given):
        return held.enter_context(contextmanager(given)())
    return given() if inspect.isroutine(given) or isinstance(given, partial) else given
