"""What holds when several callers write at once: in one process, and across processes."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from msgspec import Struct

from mayday.core.calls import Call, Task, listed
from mayday.core.tools import ABORT, FINISH, Tool
from mayday.interventions.rules.policy import Require, Rule
from mayday.interventions.version import Operator, Version
from mayday.interventions.writes import OnWrite, RetryWrite, StableKey

LONGEST_TURN_SECONDS = 900


class Guarantee(Struct, frozen=True):
    guard: str
    tool: str
    across_processes: bool
    why: str

    def __str__(self) -> str:
        reach = "holds across processes" if self.across_processes else "holds in one process"
        return f"{self.guard} on {self.tool} {reach}: {self.why}"


def guarantees(version: Version, tools: Mapping[str, Tool]) -> Iterator[Guarantee]:
    keyed = {one.tools[0] for one in version.atoms() if isinstance(one, StableKey)}
    for one in version.atoms():
        (name,) = one.tools
        yield Guarantee(one.name, name, *_reach(one, tools[name], tools, name in keyed))


def _reach(one: Operator, tool: Tool, tools: Mapping[str, Tool], keyed: bool) -> tuple[bool, str]:
    if not isinstance(one, OnWrite):
        return True, "it shares nothing between callers"
    if isinstance(one, StableKey):
        return True, "for one operation id, as long as the server keeps and honours the key"
    if isinstance(one, RetryWrite):
        if keyed:
            return True, "each try carries the same key"
        return False, "with no key, a retry is only as safe as the look before it, if there is one"
    sources = one.records.values() if isinstance(one, Require) else ()
    if tool.precondition and sources and all(tools[s.read].observed_at for s in sources):
        return True, f"as far as the server checks {tool.precondition} against what was read"
    return False, "another process can write between its look and its write"


class Busy(Exception):
    """Other callers kept the turn for too long."""


class Turns:
    """Keeps apart the calls whose guards look at the same records before they write."""

    def __init__(self, version: Version, tools: Mapping[str, Tool]) -> None:
        self._tools = tools
        self._taken: set[str] = set()
        self._changed = threading.Condition()
        looking = [
            one
            for one in version.atoms()
            if isinstance(one, OnWrite) and not isinstance(one, StableKey | RetryWrite)
        ]
        self._needed = bool(looking)
        # These look beyond the records that a call names, such as at a customer's running total.
        self._wide = {
            one.tools[0]
            for one in looking
            if isinstance(one, Rule) and any(source.related for source in one.records.values())
        } | {one.tools[0] for one in looking if _listed_whole(version, one.tools[0])}

    def wanted(self, call: Call, task: Task) -> set[str]:
        if not self._needed:
            return set()
        if call.tool in (FINISH, ABORT):
            return set(task.subjects)
        tool = self._tools.get(call.tool)
        if tool is None or tool.effect != "write":
            return set()
        named = (name for name, spec in tool.args.items() if spec.type == "id")
        ids = {str(one) for name in named for one in listed(call.args.get(name))}
        return ids | {"*"} if call.tool in self._wide else ids

    @contextmanager
    def taken(self, wanted: set[str]) -> Iterator[None]:
        """All at once, so that no two callers can wait for each other."""
        with self._changed:
            if not self._changed.wait_for(lambda: not wanted & self._taken, LONGEST_TURN_SECONDS):
                raise Busy
            self._taken |= wanted
        try:
            yield
        finally:
            with self._changed:
                self._taken -= wanted
                self._changed.notify_all()


def _listed_whole(version: Version, tool: str) -> bool:
    return tool in version.lookups and not version.lookups[tool].by
