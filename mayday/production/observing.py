"""Sends one call exactly as it was asked, and logs what the guards would have done."""

from contextlib import closing, suppress

from mayday.core.calls import Call, Reply
from mayday.core.tools import CONTROLS, NOW, SLEEP
from mayday.interventions.answers import as_if_written
from mayday.production.enforcing import MAX_INNER_CALLS
from mayday.production.setting import Caller, Setting


class Observation:
    """The guards' reads are made. Their writes and waits are not."""

    def __init__(self, setting: Setting, caller: Caller, asked: Call) -> None:
        self._setting, self._caller, self._asked = setting, caller, asked
        self._deployment = setting.deployment
        self._real: Reply | None = None
        self._would: list[str] = []
        self._refuses = False

    def run(self) -> Reply:
        notes, asked = self._setting.chain.notes, self._asked
        notes.clear()
        try:
            self._shadow()
        except Exception as error:
            self._would.append(f"stop, since a guard failed: {type(error).__name__}: {error}")
        if self._real is None and self._deployment.writes(asked):
            self._refuses = True
        reply = self._as_asked()
        self._setting.log.write(
            "observed",
            tool=asked.tool,
            args=asked.args,
            error=reply.error,
            would_stop=self._refuses,
            would=self._would,
            notes=notes,
        )
        return reply

    def _as_asked(self) -> Reply:
        if self._real is None:
            asked, deployment = self._asked, self._deployment
            if asked.tool in CONTROLS:
                self._real = self._caller.control(deployment, asked, "agent")
            else:
                self._real = self._caller.send(deployment, asked, asked)
        return self._real

    def _shadow(self) -> None:
        if problem := self._deployment.problem(self._asked):
            self._would.append(f"refuse it as invalid: {problem}")
            return
        with closing(self._setting.chain.route(self._asked)) as route, suppress(StopIteration):
            call, origin = next(route)
            for _ in range(MAX_INNER_CALLS):
                if call.tool == SLEEP and origin != "agent":
                    self._would.append(f"wait {call.args['seconds']} s for {origin}, and go on")
                    return
                call, origin = route.send(self._inner(call, origin))

    def _inner(self, call: Call, origin: str) -> Reply:
        deployment = self._deployment
        if call.tool == self._asked.tool and self._real is None:
            if changed := [name for name in call.args if call.args[name] != self._given(name)]:
                self._would.append(f"set {', '.join(changed)}")
            if call.tool in deployment.hold:
                self._would.append("hold it for approval")
            return self._as_asked()
        if call.tool == NOW:
            return self._caller.control(deployment, call, origin)
        if deployment.writes(call):
            self._would.append(f"call {call.tool} for {origin}")
            return as_if_written(deployment.manifest.tools[call.tool])
        return Caller(self._caller.loop).send(deployment, call, call)

    def _given(self, name: str) -> object:
        return self._asked.args.get(name)
