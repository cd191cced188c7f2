"""`mayday.protect`: a version's guards around a user's real tools."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mayday.core.calls import LATE_WRITE_SECONDS, Json, Task
from mayday.core.errors import InputError, unknown
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.interventions.chain import Chain
from mayday.interventions.desk.workflow import FollowUp
from mayday.interventions.version import Version, read_standalone
from mayday.production.fit import misfits
from mayday.production.log import Log, Sink, sink_for
from mayday.production.operation import Operation
from mayday.production.setting import LONGEST_SLEEP_SECONDS, Deployment, Held, Setting
from mayday.production.sharing import Turns, guarantees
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


class Protected:
    """Make one for each process, and share it between threads and tasks."""

    def __init__(
        self, version: Version, deployment: Deployment, sink: Sink | None, interceptor: Interceptor
    ) -> None:
        self.guarantees = tuple(guarantees(version, deployment.manifest.tools))
        """For each guard and tool, whether it holds across processes, and why."""
        self._version, self._deployment, self._sink = version, deployment, sink
        self._digest = content_hash(version)[:12]
        self._threads = ThreadPoolExecutor(MAX_IN_FLIGHT, "mayday")
        self._interceptor = interceptor

    def operation(
        self,
        id: str,
        *,
        subjects: Iterable[str | int] = (),
        context: Mapping[str, Json] | None = None,
        instruction: str = "",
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
        version, deployment = self._version, self._deployment
        chain = Chain(version.interventions, version.lookups, deployment.manifest.tools, task, id)
        log = Log(self._sink, {"version": self._digest, "operation": id})
        return Operation(Setting(deployment, id, chain, log), self._threads, self._interceptor)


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
    late_write: float = LATE_WRITE_SECONDS,
) -> Protected:
    """Lay a version over real tools: a list of functions, a mapping of names to them, or a World.

    Raises `InputError` if the version does not fit. docs/production.md explains each setting.
    """
    read, manifest = read_standalone(Path(version))
    real = real_tools(tools)
    if problems := list(misfits(manifest.tools, real, unguarded)):
        raise InputError("\n  ".join([f"{version} does not fit these tools:", *problems]))
    check_errors(errors or {})
    for name, tool in manifest.tools.items():
        real[name].expect(tool)
    for name, seconds in (("clock_lag", clock_lag), ("late_write", late_write)):
        if not (isinstance(seconds, int | float) and 0 <= seconds <= LONGEST_SLEEP_SECONDS):
            raise InputError(f"{name}: give seconds, from 0 to {LONGEST_SLEEP_SECONDS}")
    writes = [*(n for n, tool in manifest.tools.items() if tool.effect == "write"), *unguarded]
    if hold is None:
        to_a_person = [name for name, tool in manifest.tools.items() if tool.hands_off]
        hold = [name for name in writes if approve and name not in to_a_person]
    if hold and not callable(approve):
        raise InputError("hold: a write can only be held if `approve` says whom to ask")
    for name in (name for name in hold if name not in writes):
        raise InputError(f"hold: {unknown('write tool', name, writes)}")
    deployment = Deployment(
        manifest=manifest,
        real=real,
        turns=Turns(read, manifest.tools),
        errors=errors or {},
        observe=observe,
        quiet=frozenset(writes if quiet else _paperwork(read, manifest.tools)),
        approve=approve,
        hold=frozenset(hold),
        clock_lag=clock_lag,
        late_write=late_write,
    )
    return Protected(read, deployment, sink_for(log), _interceptor(tools, real, intercept))


def _interceptor(given: object, real: Mapping[str, RealTool], every: bool) -> Interceptor:
    """A listed function may have other callers inside an operation, so the user must ask."""
    every = every or is_world(given)
    return Interceptor(one for one in real.values() if every or isinstance(one, LangChainTool))


def _paperwork(version: Version, tools: Mapping[str, Tool]) -> Iterator[str]:
    """The writes that move nothing: hand-offs, and follow-ups that put an outcome on record."""
    yield from (name for name, tool in tools.items() if tool.hands_off)
    for name in (one.tools[0] for one in version.atoms() if isinstance(one, FollowUp)):
        takes_money = any(spec.type == "money" for spec in tools[name].args.values())
        if version.lookups[name].outcome_in and not takes_money:
            yield name
