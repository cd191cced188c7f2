"""A LangChain tool as a real tool. It is known by its shape, so LangChain is never imported."""

from contextlib import suppress
from functools import cached_property
from typing import Any, get_args

from mayday.core.calls import Json, Row, copied
from mayday.tools import callers
from mayday.tools.callers import DivertedCall
from mayday.tools.real import Calling, RealTool, Rejected
from mayday.tools.replies import CallOutcome
from mayday.tools.schemas import inlined, is_model, model_schema
from mayday.tools.signatures import EMPTY, Parameters, injected

ONE_INPUT = "tool_input"
"""The argument of a tool that takes one text and has no schema."""


def is_langchain(kind: type) -> bool:
    return any("tool_call_schema" in vars(base) for base in kind.__mro__)


class LangChainTool(RealTool):
    """Its own schema validates the arguments. Its callbacks hear of the agent's calls only."""

    def __init__(self, name: str, tool: Any, calling: Calling | None = None) -> None:
        kind, wraps_one = type(tool), hasattr(tool, "coroutine")
        inherited = kind._arun.__module__.startswith("langchain_core")
        self.has_async = bool(tool.coroutine) if wraps_one else not inherited
        unwritten = "NotImplementedError" in kind._run.__code__.co_names
        self._only_async = self.has_async and (not tool.func if wraps_one else unwritten)
        self._one_input = wraps_one and tool.args_schema is None
        self.tool = tool
        own = (tool.func or tool.coroutine) if wraps_one else self._method(False)
        super().__init__(name, own, calling)
        self.unclear, self.paired = "", tool.response_format == "content_and_artifact"
        if self.paired and not self.calling.returns:
            self.returns = next(iter(get_args(self.returns)), Any)
        self.framework = {
            name: wanted
            for name, wanted in Parameters(self._method(False)).injected.items()
            if wanted.kind == "RunnableConfig"
        }
        """The parameter by which LangChain gives it the graph's configuration, if any."""
        self.injected = {n: w for n, w in self.injected.items() if w.kind != "RunnableConfig"}
        for field, info in getattr(tool.args_schema, "model_fields", {}).items():
            default = EMPTY if info.is_required() else None
            if found := next(filter(None, (injected(m, default) for m in info.metadata)), None):
                self.injected[field] = found

    @cached_property
    def description(self) -> str:
        return str(self.tool.description)

    def as_given(self, tool_input: Any, parsed: Row) -> Row:
        """A caller's arguments by name, without those that its schema ignores."""
        if isinstance(tool_input, str):
            return {next(iter(self._properties), ONE_INPUT): tool_input}
        if self._one_input:
            return {ONE_INPUT: next(iter(tool_input.values()), "")}
        known = (*self._properties, *self.injected, *parsed)
        injected = {name: parsed[name] for name in self.injected if name in parsed}
        return injected | {name: value for name, value in tool_input.items() if name in known}

    def _method(self, awaited: bool) -> Any:
        """From its class, since the tool's own attributes are diverted during a run."""
        kind = type(self.tool)
        return (kind._arun if awaited or self._only_async else kind._run).__get__(self.tool)

    def _own_schema(self) -> Row:
        if self._one_input:
            return {"properties": {ONE_INPUT: {"type": "string"}}, "required": [ONE_INPUT]}
        offered = self.tool.tool_call_schema
        if is_model(offered):
            schema = model_schema(offered, taken=True)
        else:
            schema = inlined(offered if isinstance(offered, dict) else offered.schema())
        properties = schema.get("properties", {})
        return {
            "type": "object",
            "properties": {n: part for n, part in properties.items() if n not in self.injected},
            "required": [name for name in schema.get("required", ()) if name not in self.injected],
        }

    def _argument(self, name: str, value: Json) -> Any:
        return copied(value)

    def _invoke(self, given: Row, asked: DivertedCall | None) -> Any:
        ids = (given[n] for n, one in self.injected.items() if one.kind == "InjectedToolCallId")
        try:
            by_place, named = type(self.tool)._to_args_and_kwargs(
                self.tool, given, next(ids, "mayday")
            )
        except ValueError as error:
            raise Rejected(str(error)[:500]) from None
        # A value that the user has given may be no field of the tool's schema.
        named |= {n: given[n] for n in self.injected if n in given and n not in named}
        for name, wanted in self.framework.items():
            named |= callers.stand_in(self.name, name, wanted)
        method = self._method(bool(asked and asked.awaited))
        return method(*by_place, **named | (asked.framework if asked else {}))

    def read(self, result: Any, args: Row) -> CallOutcome:
        content = result
        with suppress(TypeError, ValueError):
            content, _ = result if self.paired else (result, None)
        outcome = super().read(content, args)
        if self.paired:
            outcome.result = result
        return outcome
