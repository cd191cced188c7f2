"""The fault that acts on a model's choice, before the agent and its guards see the call."""

from collections.abc import Mapping, Sequence
from functools import reduce
from random import Random
from typing import Annotated, Any, ClassVar

from mayday.core.calls import Call, Json, ids_in
from mayday.core.tools import Tool
from mayday.gateway.faults.base import Backend, Fault, ToolName, about


class ReplacedDecision(Fault, frozen=True, kw_only=True, tag="replaced_decision"):
    """The model is made to choose another call. By default one choice or subject in it changes."""

    damages: ClassVar[bool] = False
    instead: Annotated[ToolName, about("Another tool to call, with `args` alone.")] = ""
    args: Annotated[
        dict[str, Any] | None,
        about("Arguments to lay over the model's. Labels become ids."),
    ] = None

    def reaches(self, call: Call, backend: Backend) -> bool:
        return False  # it has acted before a call reaches the gateway

    def other(
        self, call: Call, tool: Tool, labels: Mapping[str, str], ids: Sequence[str], rng: Random
    ) -> Call:
        """`ids` are the task's subjects."""
        args = {name: _with_ids(value, labels) for name, value in (self.args or {}).items()}
        if self.instead:
            return Call(self.instead, args)
        if args:
            return reduce(lambda made, path: made.with_value(path, args[path]), args, call)
        specs = tool.arguments.by_path
        choices = [(path, spec.values) for path, spec in specs.items() if spec.type == "enum"]
        for path, pool in [*choices, *((path, ids) for path in specs)]:
            given = ids_in(call.at(path))
            if given and given[0] in pool and (others := [v for v in pool if v not in given]):
                value = rng.choice(others)
                return call.with_value(path, [value, *given[1:]] if specs[path].many else value)
        return call


def _with_ids(value: Json, labels: Mapping[str, str]) -> Json:
    if isinstance(value, list):
        return [_with_ids(item, labels) for item in value]
    if isinstance(value, dict):
        return {name: _with_ids(item, labels) for name, item in value.items()}
    return labels.get(value, value) if isinstance(value, str) else value
