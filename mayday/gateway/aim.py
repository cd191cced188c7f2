"""When a fault fires, which is apart from what it does."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from random import Random

from mayday.core.calls import Call
from mayday.core.tools import Tool
from mayday.gateway.bounds import Bounds
from mayday.gateway.faults.base import Fault


@dataclass
class Aim:
    fault: Fault
    rng: Random
    matched: int = 0
    fired: int = 0
    _sized: dict[Bounds, Fault] = field(default_factory=dict)

    def within(self, bounds: Bounds) -> Fault:
        """The fault with its size, which is drawn once."""
        if bounds not in self._sized:
            self._sized[bounds] = self.fault.sized(bounds, self.rng)
        return self._sized[bounds]

    def covers(
        self, call: Call, tool: Tool, labels: Mapping[str, str], fired: Container[str]
    ) -> bool:
        fault = self.fault
        subject = labels.get(fault.subject)  # None until a colleague has made the row
        return (
            fault.tool in ("", tool.name)
            and fault.unfit(tool) is None
            and (not fault.subject or (subject is not None and call.names(subject)))
            and (not fault.after or fault.after in fired)
        )

    def count(self) -> bool:
        """Count one matching call, and say whether the fault fires on it."""
        self.matched += 1
        past = self.matched - self.fault.call
        return past >= 0 and (isinstance(self.fault.times, str) or past < self.fault.times)
