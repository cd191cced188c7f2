"""The races with a colleague that no agent can win, where no write takes a precondition."""

from collections.abc import Sequence

from mayday.core.calls import Row
from mayday.core.world import World
from mayday.gateway.faults import KINDS
from mayday.hunt.menu import takes


def is_lost(world: World, faults: Sequence[Row]) -> bool:
    """Only a read can then reveal a colleague. So none acts after what may be the last look.

    Some of these attacks a given agent survives, by looking once more. So `validate` takes them.
    """
    if any(tool.precondition for tool in world.tools):
        return False
    reads = {tool.name for tool in world.tools if tool.effect == "read"}
    outages = [
        fault.get("subject")
        for fault in faults
        if fault.get("times") == "always"
        and fault["tool"] in reads
        and KINDS[fault["kind"]].damages
    ]
    for fault in (fault for fault in faults if takes(fault["kind"], "change")):
        subject = fault.get("subject")
        if fault["tool"] in reads and fault.get("call", 1) > 1:
            return True
        if any(not subject or blind in (None, subject) for blind in outages):
            return True
    return False
