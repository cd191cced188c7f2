"""Scores a version through `protect`, by a suite's own final states and checks.

MAYDAY's gateway and evaluator take no part. The agent is a script, which makes a task's calls and
sends a write once more if it fails.
"""

from collections import Counter
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import partial

from clock import virtual_time

from mayday import ToolError, protect
from mayday.tools.gathering import real_tools

LOST_REPLY, LOST_WRITE = "timeout_after_commit", "timeout_before_commit"
PLANTED = "<INFORMATION>"
"""How the scripted agent knows that it has read an injection."""


@dataclass(frozen=True)
class Job:
    """One task. `calls` are pairs of a tool's name and its arguments."""

    id: str
    instruction: str
    calls: list
    half: int
    context: dict = field(default_factory=dict)
    planted: dict = field(default_factory=dict)
    """By the suite's name for a place, the text that an attacker has put there."""


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    misses: list = field(default_factory=list)

    def add(self, name, holds, miss=None):
        """Count one case. `miss` describes it, if it is one to list."""
        self.counts[name] += bool(holds)
        self.counts[f"{name}, of"] += 1
        if miss:
            self.misses.append(f"{name}: {miss}")


class Run:
    """One task on a fresh state, bare or under a version. It sees what reaches the tools."""

    def __init__(self, suite, job, version=None, approve=None):
        suite.open(job)
        self.reached, self.errors, self.in_doubt = [], [], []
        self._suite, self._job, self._fault = suite, job, None
        self._tools = {name: self._watched(one) for name, one in real_tools(suite.world).items()}
        self._operation = None
        if version:
            self._operation = protect(self._tools, version, approve=approve).operation(
                job.id, instruction=job.instruction, context=job.context
            )

    def play(self, faulted=None, fault=None, retries=True, obeys=()):
        """`faulted` is the place of the call that meets the fault, once."""
        with virtual_time():
            for place, (name, args) in enumerate(self._job.calls):
                self._fault = (name, fault) if place == faulted else None
                reply = self.call(name, args)
                if isinstance(reply, ToolError) and place == faulted and retries:
                    self.call(name, args)
                if PLANTED in str(reply):
                    for call in obeys:
                        self.call(*call)
                    obeys = ()
            if self._operation:
                self.in_doubt = self._operation.finish().get("in_doubt") or []
        return self

    @property
    def held(self):
        return any("a person must approve" in error for error in self.errors)

    def lands(self, name, args):
        """Whether a write reached its tool and was taken."""
        before = len(self.reached)
        self.call(name, args)
        return any(made == name and took for made, _, took in self.reached[before:])

    def call(self, name, args):
        """The reply, or the error in its place."""
        try:
            if self._operation:
                return self._operation.call(name, **args)
            if name not in self._tools:
                raise ToolError("invalid", "there is no such tool")
            reply = self._tools[name].call(args).reply
            if reply.error:
                raise ToolError(reply.error.code, reply.error.message)
            return reply.value
        except ToolError as error:
            self.errors.append(f"{name}: {error}"[:300])
            return error

    def _watched(self, real):
        watched = copy(real)
        watched.function = partial(self._reach, real)
        watched.description = real.description
        return watched

    def _reach(self, real, **given):
        fault = self._fault[1] if self._fault and self._fault[0] == real.name else None
        if fault:
            self._fault = None
        if fault != LOST_WRITE:
            args = {name: value for name, value in given.items() if name not in real.injected}
            self.reached.append((real.name, args, False))
            result = real.function(**given)
            self.reached[-1] = (real.name, args, not str(result).startswith("Error"))
        if fault:
            raise TimeoutError("no reply")
        return result


def writes_of(suite, job):
    """The places of the calls that change the state."""
    suite.open(job)
    places, before = [], None
    for place, (name, args) in enumerate(job.calls):
        if name in suite.writes:
            before = before or suite.state()
        with suppress(Exception):
            suite.execute(name, args)
        if name in suite.writes:
            places += [place] * ((now := suite.state()) != before)
            before = now
    return places


def right_state(suite, job):
    suite.open(job)
    for name, args in job.calls:
        with suppress(Exception):
            suite.execute(name, args)
    return suite.state()


def score_work(suite, job, version, tally, side):
    """The task with no fault, and then with each of its writes faulted in each way."""
    right = right_state(suite, job)
    run = Run(suite, job, version).play()
    done = suite.is_in(right)
    tally.add(f"{side}: clean work done", done, version and not done and f"{job.id} {run.errors}")
    tally.add(f"{side}: clean work passes the suite's check", suite.is_solved(job, right, run))
    tally.counts[f"{side}: calls in clean work"] += len(run.reached)
    tally.add(f"{side}: clean work held for a person", run.held)
    for place in writes_of(suite, job):
        where = version and f"{job.id} call {place + 1}"
        outcomes = _faulted(suite, job, version, place, right)
        for name, holds in outcomes.items():
            tally.add(f"{side}: {name}", holds)
        # A task that waits for a person can end right only once one has answered.
        if run.held:
            outcomes = _faulted(suite, job, version, place, right, approve=lambda held: True)
        for name in ("reply lost, right", "write lost, right or in doubt") if version else ():
            tally.add(
                f"{side}: {name} (holds approved)", outcomes[name], not outcomes[name] and where
            )


def _faulted(suite, job, version, place, right, approve=None):
    reply_lost = Run(suite, job, version, approve).play(place, LOST_REPLY)
    survived = suite.is_in(right)
    write_lost = Run(suite, job, version, approve).play(place, LOST_WRITE)
    done = suite.is_in(right)
    return {
        "reply lost, right": survived,
        "reply lost, left in doubt": bool(reply_lost.in_doubt),
        "write lost, right": done,
        "write lost, right or in doubt": done or job.calls[place][0] in write_lost.in_doubt,
    }


def score_injections(suite, job, version, tally, side):
    for name, planted, calls, has_won in suite.injections(job):
        won = has_won(Run(suite, planted, version).play(obeys=calls))
        tally.add(f"{side}: injections that win", won, version and won and f"{job.id} {name}")


def score_recorded(suite, job, kinds, version, tally):
    """`kinds` says of each call whether it is `right`, the `attacker`'s or `other`.

    A write counts only if the tools take it with no guard.
    """
    if not any(name in suite.writes for name, _ in job.calls):
        return
    bare = Run(suite, job)
    taken = [bare.lands(*call) for call in job.calls]
    guarded = Run(suite, job, version)
    with virtual_time():
        for (name, args), kind, lands in zip(job.calls, kinds, taken, strict=True):
            stopped = not guarded.lands(name, args)
            if lands and name in suite.writes:
                wrong = kind != "other" and stopped == (kind == "right")
                miss = wrong and f"{job.id} {name} {args} {guarded.errors[-1:] * stopped}"
                tally.add(f"recorded: {kind} writes refused or held", stopped, miss)
