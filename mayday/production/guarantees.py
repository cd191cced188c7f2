"""Says of each guard whether it holds when several processes write at once, and why."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from mayday.core.tools import Tool
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Operator, Version
from mayday.interventions.writes import OnWrite, RetryWrite, Safeguard, StableKey


class Guarantee(Struct, frozen=True):
    guard: str
    tool: str
    across_processes: bool
    why: str

    def __str__(self) -> str:
        reach = "holds across processes" if self.across_processes else "holds in one process"
        return f"{self.guard} on {self.tool} {reach}: {self.why}"


def guarantees(version: Version, tools: Mapping[str, Tool], shared: bool) -> Iterator[Guarantee]:
    """`shared` says whether the processes have one ledger."""
    keyed = {one.tools[0] for one in version.atoms() if isinstance(one, StableKey)}
    for one in version.atoms():
        (name,) = one.tools
        yield Guarantee(one.name, name, *_reach(one, tools[name], tools, name in keyed, shared))


def _reach(
    one: Operator, tool: Tool, tools: Mapping[str, Tool], keyed: bool, shared: bool
) -> tuple[bool, str]:
    if not isinstance(one, OnWrite):
        return True, "it shares nothing between callers"
    if isinstance(one, StableKey) and tool.http and not shared:
        return False, "a client's own key is sent as it is, and another process may get a new one"
    if isinstance(one, StableKey):
        return True, "for one operation id, as long as the server keeps and honours the key"
    if isinstance(one, RetryWrite) and keyed:
        return True, "each try carries the same key"
    if isinstance(one, Safeguard):
        if shared:
            return True, "each write is in the ledger before it is sent"
        return False, "with no ledger, another process does not know that the write was sent"
    sources = one.records.values() if isinstance(one, Require) else ()
    if tool.precondition and sources and all(tools[s.read].observed_at for s in sources):
        return True, f"as far as the server checks {tool.precondition} against what was read"
    if shared:
        return True, "writes that name the same record take turns; others can still come between"
    return False, "another process can write between its look and its write"
