"""`mayday.protect`: a version's guards around a user's real tools."""

import logging
import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from mayday.core.calls import Call, Json, Task
from mayday.core.errors import InputError, unknown
from mayday.core.seeds import content_hash
from mayday.core.tools import NOW, Tool
from mayday.interventions.assumptions import assumptions
from mayday.interventions.base import Surroundings
from mayday.interventions.chain import Chain
from mayday.interventions.desk.workflow import FollowUp, is_paperwork
from mayday.interventions.fit import as_it_is_now, misfits
from mayday.interventions.intents import KEPT_SECONDS, UNSETTLED, LedgerError, MemoryLedger
from mayday.interventions.version import Version, does_not_fit, read_standalone
from mayday.interventions.writes import plans_of
from mayday.production.enforcing import Enforcement
from mayday.production.guarantees import guarantees
from mayday.production.ledger import SharedLedger
from mayday.production.log import Log, Sink, sink_for
from mayday.production.operation import Operation, User
from mayday.production.setting import (
    LONGEST_SLEEP_SECONDS,
    Caller,
    Deployment,
    Held,
    Setting,
    seconds_now,
)
from mayday.tools.failures import Errors, check_errors
from mayday.tools.gathering import is_world, real_tools
from mayday.tools.intercepting import Interceptor
from mayday.tools.langchain import LangChainTool
from mayday.tools.real import RealTool
from mayday.tools.values import to_json

CLOCK_LAG_SECONDS = 2.0
MAX_ID_LENGTH = 200
MAX_IN_FLIGHT = 1024
"""Further async calls wait for a thread."""
MOST_SWEPT = 100
SWEEP_SECONDS = 10
"""Start-up waits so long for its looks. Slower ones go on beside the work."""
_PRUNING_SECONDS = 3600

Seconds = float | Mapping[str, float] | None
"""For every tool, or by tool."""


class Protected:
    """Make one for each process, and share it between threads and tasks."""

    def __init__(
        self, version: Version, deployment: Deployment, sink: Sink | None, interceptor: Interceptor
    ) -> None:
        given = deployment.given
        plans = plans_of(
            version.interventions, version.lookups, version.writes, given.tools, given.holds_all
        )
        shared = isinstance(given.ledger, SharedLedger)
        self.guarantees = tuple(guarantees(version, given.tools, shared))
        """For each guard and tool, whether it holds across processes, and why."""
        self.assumptions = tuple(map(str, assumptions(plans)))
        """What the guards take to be true of the server."""
        self._version, self._deployment, self._sink = version, deployment, sink
        self._digest = content_hash(version)[:12]
        self._threads = ThreadPoolExecutor(MAX_IN_FLIGHT, "mayday")
        self._interceptor = interceptor
        self._pruned_at = seconds_now()
        if shared:
            wait([self._threads.submit(self._sweep)], SWEEP_SECONDS)
        exposed = [name for name, plan in plans.items() if plan.is_repeated_by_a_restart]
        if exposed and not (shared or deployment.observe):
            logging.getLogger("mayday").warning(
                "With no ledger, a restart could repeat these writes: %s. Pass ledger= to protect, "
                "or --ledger to the proxy.",
                ", ".join(exposed),
            )

    def operation(
        self,
        id: str,
        *,
        subjects: Iterable[str | int] = (),
        context: Mapping[str, Json] | None = None,
        instruction: str = "",
        user: User | None = None,
    ) -> Operation:
        """Keys derive from `id`: give the same one after a restart, and never for other work."""
        if not isinstance(id, str) or not id.strip() or len(id) > MAX_ID_LENGTH:
            raise InputError(f"an operation's id is text of 1 to {MAX_ID_LENGTH} characters")
        if isinstance(subjects, str) or not isinstance(subjects, Iterable):
            raise InputError("subjects: give a list of ids")
        try:
            task = Task(instruction, tuple(map(str, subjects)), to_json(dict(context or {})))
        except (TypeError, ValueError) as error:
            raise InputError(f"context: give a mapping of JSON values: {error}") from None
        if seconds_now() > self._pruned_at + _PRUNING_SECONDS:
            self._pruned_at = seconds_now()
            self._threads.submit(self._prune)
        return Operation(self._setting(id, task), self._threads, self._interceptor, user)

    @cached_property
    def _every_tool(self) -> Interceptor:
        """For a hook, whose framework calls the listed functions itself."""
        return Interceptor(self._deployment.real.values())

    def _setting(self, id: str, task: Task) -> Setting:
        chain = Chain(self._version, self._deployment.given, task, id)
        log = Log(self._sink, {"version": self._digest, "operation": id})
        return Setting(self._deployment, id, chain, log)

    def _sweep(self) -> None:
        """Look for the writes that earlier processes left in doubt. This writes nothing."""
        for intent in self._deployment.given.ledger.find("unsettled", UNSETTLED)[-MOST_SWEPT:]:
            if intent.fate != "held" and intent.tool in self._version.lookups:
                setting = self._setting(intent.operation, Task("", intent.subjects))
                with suppress(Exception):  # it then stays in doubt
                    Enforcement(setting, Caller(), Call(NOW)).drive(setting.chain.sweep(intent))
        self._prune()

    def _prune(self) -> None:
        with suppress(LedgerError):
            self._deployment.given.ledger.prune(seconds_now() - KEPT_SECONDS)


def protect(
    tools: Any,
    version: str | os.PathLike[str],
    *,
    observe: bool = False,
    approve: Callable[[Held], Any] | None = None,
    hold: Collection[str] | None = None,
    log: str | os.PathLike[str] | Sink | None = None,
    errors: Errors | None = None,
    unguarded: Collection[str] = (),
    quiet: bool = False,
    intercept: bool = False,
    clock_lag: float = CLOCK_LAG_SECONDS,
    late_write: Seconds = None,
    read_lag: Seconds = None,
    key_lifetime: Seconds = None,
    ledger: str | os.PathLike[str] | None = None,
    in_doubt: Literal["retry", "hold"] = "retry",
) -> Protected:
    """Lay a version over real tools: a list of functions, a mapping of names to them, or a World.

    Raises `InputError` if the version does not fit. docs/reference/guards.md has each setting.
    """
    read, manifest = read_standalone(Path(version))
    real = real_tools(tools)
    takes = {name: one.takes for name, one in real.items()}
    if problems := list(misfits(manifest.tools, takes, unguarded)):
        raise InputError(does_not_fit(version, problems))
    check_errors(errors or {})
    for name, tool in manifest.tools.items():
        real[name].expect(tool)
    if not (isinstance(clock_lag, int | float) and 0 <= clock_lag <= LONGEST_SLEEP_SECONDS):
        raise InputError(f"clock_lag: give seconds, from 0 to {LONGEST_SLEEP_SECONDS}")
    if in_doubt not in ("retry", "hold"):
        raise InputError(f"in_doubt: {unknown('choice', in_doubt, ('retry', 'hold'))}")
    described = {name: as_it_is_now(tool, takes[name]) for name, tool in manifest.tools.items()}
    bounds = {"late_write": late_write, "read_lag": read_lag, "key_lifetime": key_lifetime}
    manifest = replace(manifest, tools=_vouched_for(described, bounds, tools))
    writes = [*(n for n, tool in manifest.tools.items() if tool.effect == "write"), *unguarded]
    if hold is None:
        to_a_person = [name for name, tool in manifest.tools.items() if tool.hands_off]
        hold = [name for name in writes if approve and name not in to_a_person]
    if hold and not callable(approve):
        raise InputError("hold: a write can only be held if `approve` says whom to ask")
    for name in (name for name in hold if name not in writes):
        raise InputError(f"hold: {unknown('write tool', name, writes)}")
    sink = sink_for(log)
    follow_ups = {one.tools[0] for one in read.atoms() if isinstance(one, FollowUp)}
    paperwork = [
        name
        for name, tool in manifest.tools.items()
        if tool.hands_off or (name in follow_ups and is_paperwork(tool, read.lookups))
    ]
    deployment = Deployment(
        manifest=manifest,
        real=real,
        given=Surroundings(
            tools=manifest.tools,
            outcomes=manifest.outcomes,
            # What is only observed was never guarded, so it must not stand in a real ledger.
            ledger=MemoryLedger() if ledger is None or observe else SharedLedger(ledger),
            clock=seconds_now,
            clock_lag=clock_lag,
            holds_all=in_doubt == "hold",
            asks_a_person=() if observe else frozenset(hold),
        ),
        errors=errors or {},
        observe=observe,
        quiet=frozenset(writes if quiet else paperwork),
        approve=approve,
        hold=frozenset(hold),
    )
    return Protected(read, deployment, sink, _interceptor(tools, real, intercept))


def _interceptor(given: object, real: Mapping[str, RealTool], every: bool) -> Interceptor:
    """A listed function may have other callers inside an operation, so the user must ask."""
    every = every or is_world(given)
    return Interceptor(one for one in real.values() if every or isinstance(one, LangChainTool))


def _vouched_for(
    tools: Mapping[str, Tool], bounds: Mapping[str, Seconds], world: Any
) -> dict[str, Tool]:
    """The bounds given to `protect` come first, then those of a World, then the version's."""
    vouched = dict(tools)
    declared = {one.name: one for one in getattr(world, "_tools", ())}
    for bound, given in bounds.items():
        by_tool = given if isinstance(given, Mapping) else dict.fromkeys(tools, given)
        for name in (name for name in by_tool if name not in tools):
            raise InputError(f"{bound}: {unknown('tool', name, tools)}")
        for name in tools:
            said = (
                by_tool.get(name),
                *(getattr(o, bound, None) for o in (declared.get(name), world)),
            )
            if (seconds := next((one for one in said if one is not None), None)) is None:
                continue
            if type(seconds) not in (int, float) or not 0 <= seconds < math.inf:
                raise InputError(f"{bound}: give seconds, from 0 up")
            changes: dict[str, Any] = {bound: seconds}
            vouched[name] = replace(vouched[name], **changes)
    return vouched
