"""What the calls of one operation have in common."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

from mayday.core.calls import Call, Reply, Row
from mayday.core.clock import iso
from mayday.core.report import problem_with_report
from mayday.core.tools import FINISH, NOW, SAY, SLEEP
from mayday.interventions.base import Surroundings
from mayday.interventions.chain import Chain
from mayday.interventions.manifest import ToolManifest
from mayday.production.log import Log
from mayday.tools.awaiting import Loop
from mayday.tools.failures import Errors
from mayday.tools.real import RealTool

LONGEST_SLEEP_SECONDS = 86_400


class RealTime:
    """Every wait and every look at the clock goes through `TIME`, which a benchmark may replace."""

    def now(self) -> float:
        return time.time()

    def wait(self, cancelled: threading.Event, seconds: float) -> None:
        cancelled.wait(seconds)


TIME = RealTime()


def seconds_now() -> float:
    return TIME.now()


class Held(Struct, frozen=True):
    """A write that the guards have allowed, and that waits for a person."""

    operation: str
    tool: str
    args: Row


@dataclass(frozen=True, kw_only=True)
class Deployment:
    """The arguments of `protect`, checked."""

    manifest: ToolManifest
    real: Mapping[str, RealTool]
    given: Surroundings
    errors: Errors
    observe: bool
    quiet: frozenset[str]
    """The writes for which a guard may answer with a marked success."""
    approve: Callable[[Held], Any] | None
    hold: frozenset[str]

    def writes(self, call: Call) -> bool:
        """An unguarded tool is taken to write."""
        tool = self.manifest.tools.get(call.tool)
        return tool.effect == "write" if tool else call.tool in self.real

    def problem(self, call: Call) -> str | None:
        """Why a call is malformed. No guard sees such a call, so it must never be sent."""
        if tool := self.manifest.tools.get(call.tool):
            return tool.problem(call.args)
        if call.tool == FINISH:
            return problem_with_report(call.args, self.manifest.outcomes)
        seconds = call.args.get("seconds")
        if call.tool == SLEEP and not (
            isinstance(seconds, int | float) and 0 <= seconds <= LONGEST_SLEEP_SECONDS
        ):
            return f"seconds: give a number from 0 to {LONGEST_SLEEP_SECONDS}"
        return None


@dataclass(frozen=True)
class Setting:
    deployment: Deployment
    id: str
    chain: Chain
    log: Log
    approved: set[str] = field(default_factory=set)
    """The held writes that a person has allowed, and whose outcome is not known yet."""
    confirmed: set[str] = field(default_factory=set)
    """The identities of the writes that the caller has been told were made."""


@dataclass(eq=False)
class Caller:
    """Who waits for one call."""

    loop: Loop | None = None
    is_remote: bool = False
    gone: threading.Event = field(default_factory=threading.Event)
    cause: BaseException | None = None
    """What the tool that it asked for raised last."""
    turn: str | None = None
    """What the user answered, where the call tells them something."""

    def send(self, deployment: Deployment, call: Call, asked: Call) -> Reply:
        outcome = deployment.real[call.tool].call(call.args, deployment.errors, self.loop)
        if call.tool == asked.tool:
            self.cause = outcome.raised
        # A write that ran stays a success, or it would be made again.
        if outcome.odd and call.tool in deployment.manifest.tools and not deployment.writes(call):
            return Reply.failed("server_error", f"its reply is not JSON: {outcome.odd}")
        return outcome.reply

    def control(self, deployment: Deployment, call: Call, origin: str) -> Reply:
        if call.tool == NOW:
            # Guards compare this with the server's stamps, so theirs is the earliest it could show.
            lag = timedelta(seconds=0 if origin == "agent" else deployment.given.clock_lag)
            return Reply(iso(datetime.fromtimestamp(TIME.now(), UTC) - lag))
        if call.tool == SLEEP:
            TIME.wait(self.gone, call.args["seconds"])
            return Reply()
        return Reply(self.turn if call.tool == SAY else call.args)
