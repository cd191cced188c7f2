"""A LangChain tool as a real tool. It is known by its shape, so LangChain is never imported."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from mayday.core.calls import Json, Row, copied
from mayday.tools import callers
from mayday.tools.callers import Asked
from mayday.tools.real import Calling, RealTool, Rejected
from mayday.tools.replies import Outcome
from mayday.tools.schemas import inlined, is_model, model_schema
from mayday.tools.signatures import EMPTY, Injected, Parameters, injected

ONE_INPUT = "tool_input"
"""The argument of a tool that takes one text and has no schema."""


def is_langchain(tool: object) -> bool:
    return all(hasattr(type(tool), name) for name in ("tool_call_schema", "_run", "_arun"))


class LangChainTool(RealTool):
    """Its own schema validates the arguments. Its callbacks hear of the agent's calls only."""

    def __init__(self, name: str, tool: Any, calling: Calling | None = None) -> None:
        own = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
        super().__init__(name, own or type(tool)._run.__get__(tool), calling)
        self.tool, self.unclear = tool, ""
        self.paired = tool.response_format == "content_and_artifact"
        """Whether it returns its reply together with an artifact, which no model sees."""
        if self.paired and not self.calling.returns:
            self.returns = Any
        self._one_input = bool(own) and tool.args_schema is None
        wraps_only_async = own is not None and own is not getattr(tool, "func", None)
        self._method = getattr(type(tool), "_arun" if wraps_only_async else "_run").__get__(tool)
        self._framework = {
            name: wanted
            for name, wanted in Parameters(self._method).injected.items()
            if wanted.kind == "RunnableConfig"
        }
        self.injected = {n: w for n, w in self.injected.items() if w.kind != "RunnableConfig"}
        for field, info in getattr(tool.args_schema, "model_fields", {}).items():
            default = EMPTY if info.is_required() else None
            if found := next(filter(None, (injected(m, default) for m in info.metadata)), None):
                self.injected[field] = found

    @cached_property
    def description(self) -> str:
        return str(self.tool.description)

    @property
    def framework(self) -> dict[str, Injected]:
        """The parameter by which its `_run` takes the graph's configuration, if it does."""
        return self._framework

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

    def _invoke(self, given: Row, asked: Asked | None) -> Any:
        ids = (given[n] for n, one in self.injected.items() if one.kind == "InjectedToolCallId")
        try:
            by_place, named = self.tool._to_args_and_kwargs(given, next(ids, "mayday"))
        except ValueError as error:
            raise Rejected(str(error)[:500]) from None
        # A value that the user has given may be no field of the tool's schema.
        named |= {n: given[n] for n in self.injected if n in given and n not in named}
        for name, wanted in self._framework.items():
            named |= callers.stand_in(self.name, name, wanted)
        return self._method(*by_place, **named | (asked.framework if asked else {}))

    def _read(self, result: Any, args: Row) -> Outcome:
        content = result
        with suppress(TypeError, ValueError):
            content, _ = result if self.paired else (result, None)
        outcome = super()._read(content, args)
        if self.paired:
            outcome.result = result
        return outcome
