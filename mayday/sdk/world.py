"""`mayday.World`: a user's tools, state and checks, declared."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import wraps
from typing import Any, TypeVar, overload

from mayday.core import world as core
from mayday.core.calls import Row, Task
from mayday.core.errors import InputError
from mayday.core.trace import State, Trace
from mayday.core.verdict import Aspect, Check, Violation
from mayday.sdk.building import build
from mayday.sdk.declared import CALLING, VOUCHED, Declared, DeclaredTool, Present
from mayday.sdk.written import rows_written
from mayday.simulator.books import opaque_id
from mayday.tools.gathering import is_tool, name_of
from mayday.tools.langchain import is_langchain
from mayday.tools.real import specification

F = TypeVar("F")
Find = TypeVar("Find", bound=Callable[[Trace], Iterable[Violation]])
Rule = Callable[[Row, State, Task], str | None]


class World(Declared):
    """Your own tools and state, as a world to attack. docs/reference/world.md has every setting.

    The decorators give each function back as it was, so your other code can go on calling it.
    """

    @overload
    def read(self, tool: str = "", /, **declared: Any) -> Callable[[F], F]: ...
    @overload
    def read(self, tool: F, /, **declared: Any) -> F: ...
    def read(self, tool: Any = "", /, **declared: Any) -> Any:
        """A tool that changes nothing. Takes `name`, `ids`, `shows`, `paging`, `observed_at`."""
        return self._declare(tool, False, declared, ("shows", "paging", "observed_at", "marks"))

    @overload
    def write(self, tool: str = "", /, **declared: Any) -> Callable[[F], F]: ...
    @overload
    def write(self, tool: F, /, **declared: Any) -> F: ...
    def write(self, tool: Any = "", /, **declared: Any) -> Any:
        """A tool that writes. Takes `name`, `ids`, `idempotency`, `precondition`, `hands_off`."""
        return self._declare(tool, True, declared, ("idempotency", "precondition", "hands_off"))

    def check(self, find: Find, /, *, harm: bool = True, aspect: Aspect | None = None) -> Find:
        """A function from a trace to its violations. Its name is the check's."""
        usual: Aspect = "financial_safety" if harm else "correctness"
        self._checks.append(Check(find, aspect or usual, harm))
        return find

    def rule(self, table: str) -> Callable[[Rule], Rule]:
        """A check on each row that the agent writes: `(row, books before, task)` to a complaint.

        A row that is deleted is given as it was.
        """

        def declare(complaint: Rule) -> Rule:
            @wraps(complaint)
            def find(trace: Trace) -> Iterator[Violation]:
                for written in rows_written(trace, table):
                    if said := complaint(written.row, written.books.whole(), trace.task):
                        yield written.violation(said)

            self.check(find, aspect="policy_compliance")
            return complaint

        return declare

    def now(self) -> datetime:
        """For a tool: the server's time in the run under way, which faults can skew."""
        return self._running().now

    def current_task(self) -> Task:
        """For a tool: the task of the run under way, such as who is signed in."""
        return self._running().task

    def new_id(self, prefix: str) -> str:
        """For a tool or a reset: an id that is the same each time that the run is made."""
        present = self._running()
        present.issued += 1
        return opaque_id(prefix, present.seed, present.issued)

    def build(self) -> core.World:
        return build(self)

    def _running(self) -> Present:
        if self._present is None:
            raise InputError(f"no run of the world {self.name!r} is under way")
        return self._present

    def _declare(
        self, tool: Any, writes: bool, declared: Mapping[str, Any], known: tuple[str, ...]
    ) -> Any:
        known = ("name", "ids", *known, *CALLING, *VOUCHED)
        for setting in declared.keys() - {*known}:
            raise TypeError(f"unknown setting {setting!r}; choose from {', '.join(known)}")

        def declare(function: Any) -> Any:
            if not (function is None or is_tool(function)):
                kind = type(function).__name__
                raise TypeError(f"a {kind} is no tool; give a function or a LangChain tool")
            if isinstance(function, type) and is_langchain(function):
                raise TypeError(f"{function.__name__} is a class; give an instance of it")
            name = declared.get("name") or specification(declared.get("schema") or {}).get("name")
            if not (name := name or (tool if function is None else name_of(function))):
                raise TypeError(f"a {type(function).__name__} has no name; give it as name=")
            self._tools.append(
                DeclaredTool(**{**declared, "name": name}, function=function, writes=writes)
            )
            return function

        if isinstance(tool, str):
            return declare(None) if tool else declare
        return declare(tool)
