"""What a user has said of a world, before any of it is checked."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Any

from mayday.core.calls import Row, Task
from mayday.core.errors import InputError, ToolError, unknown
from mayday.core.trace import State, Trace
from mayday.core.verdict import Check
from mayday.core.world import Mutation
from mayday.sdk.settings import check_settings
from mayday.sdk.task_files import Given
from mayday.tools.commands import Command
from mayday.tools.failures import Errors, check_errors
from mayday.tools.gathering import real_tool
from mayday.tools.real import Calling, RealTool

Decision = tuple[str, str | None, Row]
"""A subject's right outcome, and the tool and arguments of the write that decides it, if any."""

CALLING = ("given", "schema", "returns", "errors", "fails")
VOUCHED = ("late_write", "read_lag", "key_lifetime")
"""Seconds that the user vouches for, on a world or on one tool."""


@dataclass(frozen=True, kw_only=True)
class DeclaredTool:
    name: str
    function: Any
    """A function or a LangChain tool; None for a tool of the MCP server or the HTTP service."""
    writes: bool
    ids: Mapping[str, str] = field(default_factory=dict)
    shows: str = ""
    paging: Mapping[str, str] | None = None
    observed_at: str | None = None
    marks: bool = False
    idempotency: str | None = None
    precondition: str | None = None
    hands_off: bool = False
    late_write: float | None = None
    read_lag: float | None = None
    key_lifetime: float | None = None
    given: Mapping[str, Any] = field(default_factory=dict)
    schema: Row | None = None
    returns: Any = None
    errors: Errors = field(default_factory=dict)
    fails: Callable[[ToolError], Any] | None = None


@dataclass
class Present:
    """The run under way, which tools may ask about."""

    task: Task
    now: datetime
    seed: int
    issued: int = 0


@dataclass(eq=False)
class Declared:
    name: str
    state: Any = None
    """A dict, an object such as a pydantic model, or a SQLAlchemy engine."""
    _: KW_ONLY
    sandbox: bool = False
    reset: Callable[..., Any] | Command | None = None
    snapshot: Callable[[], Any] | Command | None = None
    mcp: Command | None = None
    http: str | None = None
    openapi: str | Path | Row | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    task: str | Callable[[State], Task] = ""
    tasks: Given | None = None
    subjects: str = ""
    context: Row = field(default_factory=dict)
    ids: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, str] = field(default_factory=dict)
    volatile: Sequence[str] = ()
    rows: Mapping[str, type] = field(default_factory=dict)
    defaults: Mapping[str, Row] = field(default_factory=dict)
    opened_at: datetime = datetime(2026, 3, 16, 9, tzinfo=UTC)
    opaque_ids: bool = False
    outcomes: Sequence[str] = ()
    answer_key: Callable[[State, Task], Mapping[str, Decision]] | None = None
    work: Callable[[Trace], tuple[int, ...]] | None = None
    claims: Callable[..., Mapping[Any, Any]] | None = None
    features: Callable[[State, Iterable[str]], Iterable[str]] | None = None
    colleague: Callable[[str], None] | None = None
    clean_setup: Row = field(default_factory=dict)
    expect: Row | None = None
    agents: Mapping[str, str] = field(default_factory=dict)
    template: str = ""
    mutations: Mapping[str, Callable[[int, Random], Mutation]] = field(default_factory=dict)
    unsurvivable: Callable[[Row], Iterable[tuple[int, str]]] | None = None
    selfcheck: str = ""
    given: Mapping[str, Any] = field(default_factory=dict)
    errors: Errors = field(default_factory=dict)
    fails: Callable[[ToolError], Any] | None = None
    late_write: float | None = None
    read_lag: float | None = None
    key_lifetime: float | None = None

    def __post_init__(self) -> None:
        self._tools: list[DeclaredTool] = []
        self._checks: list[Check] = []
        self._present: Present | None = None
        # Two frames up is the user's call of `World(…)`. A file of tasks is sought beside it.
        self._folder = Path(sys._getframe(2).f_globals.get("__file__") or ".").absolute().parent
        if isinstance(self.tasks, Iterator):
            self.tasks = list(self.tasks)

    def _real_tools(self) -> dict[str, RealTool]:
        """Those that run in this process. The lab, recordings and `protect` all call these."""
        names, real = [one.name for one in self._tools], {}
        for one in self._tools:
            if names.count(one.name) > 1:
                raise InputError(f"more than one tool is called {one.name!r}; rename one")
            if one.function is None:
                continue
            try:
                tool = real[one.name] = real_tool(one.name, one.function, self._calling(one))
                for name in one.given.keys() - tool.injected.keys():
                    known = tool.parameters.signature.parameters
                    raise InputError(f"given: {unknown('parameter', name, known)}")
            except InputError as error:
                raise InputError(f"the tool {one.name}: {error}") from None
        return real

    def _calling(self, one: DeclaredTool) -> Calling:
        for said in (self, one):
            check_settings(said)
            check_errors(said.errors)
        return Calling(
            given={**self.given, **one.given},
            schema=one.schema,
            returns=one.returns,
            errors={**self.errors, **one.errors},
            fails=one.fails or self.fails,
        )
