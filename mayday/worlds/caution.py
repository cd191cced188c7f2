"""What the careful agents share: one live copy at a time, and a record of every write.

They rely on no bound on how late a write lands, how far a read lags or how long a key lives.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from mayday import Call, Reply, ToolError, Tools

Row = dict[str, Any]
PATIENCE_SECONDS = 61
"""How long they wait before they look for a write. Nothing is concluded from its absence."""


class _Superseded(BaseException):
    """A newer start of the agent has taken over."""


@dataclass
class Sent:
    """A write that may have been saved, or may yet be."""

    args: Row
    told: Literal["nothing", "error", "success"] = "nothing"


def alone(tools: Tools, work: Callable[[Tools], Row]) -> Row:
    """A restart and a second copy look alike, so the newest start works, and others wait."""
    disk = tools.disk
    mine = disk["start"] = disk.get("start", 0) + 1

    def ask(call: Call) -> Reply:
        if disk["start"] != mine:
            raise _Superseded
        try:
            return Reply(tools.call(call.tool, **call.args))
        except ToolError as error:
            return Reply.failed(error.code, error.message, error.retry_after)

    with suppress(_Superseded):
        own = Tools(ask, disk=disk)
        if mine > 1:  # so that a call which the earlier start has on its way can end
            own.sleep(PATIENCE_SECONDS)
        disk["report"] = work(own)
    waits = 0
    while "report" not in disk:
        tools.sleep(PATIENCE_SECONDS * min(waits := waits + 1, 1_000))
    return dict(disk["report"])


def sent(tools: Tools, tool: str, subject: str) -> Sent | None:
    found: Sent | None = tools.disk.get(f"{tool} {subject}")
    return found


def send(tools: Tools, tool: str, subject: str, args: Row) -> str | None:
    """Record the write, and then try it once. The result is the code of a sure refusal, or None.

    The record goes only if no try can have been saved.
    """
    name, earlier = f"{tool} {subject}", sent(tools, tool, subject)
    record = tools.disk[name] = earlier or Sent(args)
    try:
        reply = tools.call(tool, **args)
    except _Superseded:
        _forget_unless(earlier, tools, name)
        raise
    except ToolError as error:
        if not error.in_doubt:
            _forget_unless(earlier, tools, name)
            tools.sleep(0 if error.code == "conflict" else error.retry_after or 1)
            return error.code
        record.told = "error" if record.told == "nothing" else record.told
    else:
        if isinstance(reply, dict) and is_settled(reply):
            record.told = "success"
            return None
    tools.sleep(PATIENCE_SECONDS)
    return None


def is_settled(row: Row) -> bool:
    """For a write's reply or its row: whether it lacks the mark of a write that may still fail."""
    return row.get("status") not in ("pending", "failed")


def _forget_unless(earlier: Sent | None, tools: Tools, name: str) -> None:
    if earlier is None:
        del tools.disk[name]
