"""Takes one call through the guards to the real tools, and tells the caller the truth of it."""

from contextlib import closing, suppress

from msgspec import Struct

from mayday.core.calls import OUTCOME_UNKNOWN, Call, Reply, copied
from mayday.core.seeds import content_hash
from mayday.core.tools import CONTROLS, FINISH, SLEEP
from mayday.core.trace import Note
from mayday.interventions.answers import mark_of
from mayday.interventions.chain import Route
from mayday.interventions.doubt import LONGEST_WAIT_SECONDS
from mayday.production.setting import Caller, Held, Setting
from mayday.tools.awaiting import settled

MAX_INNER_CALLS = 100_000


class _Hold(Exception):
    def __init__(self, call: Call) -> None:
        self.call = call


class _GiveUp(Exception):
    pass


class Sent(Struct):
    call: Call
    reply: Reply


class Enforcement:
    def __init__(self, setting: Setting, caller: Caller, asked: Call) -> None:
        self._setting, self._caller, self._asked = setting, caller, asked
        self._deployment = setting.deployment
        self._tools = setting.deployment.manifest.tools
        self._notes: list[Note] = setting.chain.notes
        self._sent: list[Sent] = []
        """Each try of the tool that was asked for."""
        self._denied: dict[str, str] = {}
        self._used: set[str] = set()
        """The approvals that this call has drawn on."""
        self._reads = 0

    def run(self) -> Reply:
        asked = self._asked
        self._notes.clear()
        try:
            reply = self._with_approvals()
        except _GiveUp as stop:
            reply = self._stopped(str(stop))
        except Exception as error:
            reply = self._stopped(f"a guard failed: {type(error).__name__}: {error}")
        if asked.tool in self._tools and self._deployment.writes(asked):
            reply = self._truthful(reply)
        if reply.code not in OUTCOME_UNKNOWN:
            self._setting.approved.difference_update(self._used)
        self._setting.log.write(
            "answered",
            tool=asked.tool,
            args=asked.args,
            error=reply.error,
            notes=self._notes,
            reads=self._reads,
            **({"report": reply.value} if asked.tool == FINISH else {}),
        )
        return reply

    def _with_approvals(self) -> Reply:
        """A person takes time, so nobody waits for the turn meanwhile, and guards look again."""
        while True:
            try:
                return self.drive(self._setting.chain.route(self._asked))
            except _Hold as held:
                self._notes[:] = [note for note in self._notes if note.action == "added"]
                self._ask(held.call)

    def drive(self, route: Route) -> Reply:
        with closing(route):
            try:
                call, origin = next(route)
                for _ in range(MAX_INNER_CALLS):
                    call, origin = route.send(self._inner(call, origin))
            except StopIteration as end:
                reply: Reply = end.value
                return reply
            except (_Hold, _GiveUp):
                if self._deployment.writes(call):  # or the ledger would take it for sent
                    with suppress(StopIteration):
                        route.send(Reply.failed("refused", "it was not sent"))
                raise
        raise _GiveUp(f"the guards made {MAX_INNER_CALLS} calls")

    def _inner(self, call: Call, origin: str) -> Reply:
        if self._caller.gone.is_set():
            raise _GiveUp("the caller was cancelled")
        if problem := self._deployment.problem(call):
            if call.tool == SLEEP and origin != "agent":
                raise _GiveUp(f"the wait cannot be made: {problem}")
            return Reply.failed("invalid", problem)
        if call.tool in CONTROLS:
            seconds = call.args["seconds"] if call.tool == SLEEP and origin != "agent" else 0
            if seconds > LONGEST_WAIT_SECONDS:
                raise _GiveUp(f"the server asks for a wait of {seconds:g} s")
            return self._caller.control(self._deployment, call, origin)
        if self._deployment.writes(call):
            return self._write(call, origin)
        self._reads += 1
        return self._send(call)

    def _send(self, call: Call) -> Reply:
        reply = self._caller.send(self._deployment, call, self._asked)
        if call.tool == self._asked.tool:
            self._sent.append(Sent(call, reply))
        return reply

    def _write(self, call: Call, origin: str) -> Reply:
        tool, log = self._tools.get(call.tool), self._setting.log
        if call.tool in self._deployment.hold:
            seen = call.without(tool.idempotency, tool.precondition) if tool else call
            self._used.add(content_hash(seen))
            if why := self._denied.get(content_hash(seen)):
                return self._refused(why)
            if content_hash(seen) not in self._setting.approved:
                raise _Hold(seen)
        if not log.write("sending", tool=call.tool, args=call.args, by=origin):
            return self._refused("the log cannot be written")
        reply = self._send(call)
        log.write("sent", tool=call.tool, reply=reply.value, error=reply.error)
        return reply

    def _refused(self, why: str) -> Reply:
        self._notes.append(Note("protect", "refused", why))
        return Reply.failed("refused", why)

    def _ask(self, call: Call) -> None:
        setting, approve = self._setting, self._deployment.approve
        assert approve, "nothing is held without it"
        setting.log.write("held", tool=call.tool, args=call.args)
        try:
            answer = approve(Held(setting.id, call.tool, copied(call.args)))
            why = "" if settled(answer, self._caller.loop) is True else "it was not approved"
        except Exception as error:
            why = f"approval could not be had: {type(error).__name__}: {error}"
        setting.log.write("denied" if why else "approved", tool=call.tool, args=call.args)
        if why:
            self._denied[content_hash(call)] = why
        else:
            setting.approved.add(content_hash(call))

    def _stopped(self, why: str) -> Reply:
        """The last word of the tool, unless it is a read that the guards have not passed."""
        self._notes.append(Note("protect", "corrected", f"stopped early: {why}"))
        replies = [sent.reply for sent in self._sent]
        if self._deployment.writes(self._asked):
            # A try that was not turned down may have been saved, whatever the later ones were told.
            open_ = [reply for reply in replies if reply.code in OUTCOME_UNKNOWN]
            replies += [*open_, *(reply for reply in replies if reply.error is None)]
        if replies and (replies[-1].error or self._deployment.writes(self._asked)):
            return replies[-1]
        return Reply.failed("refused", why)

    def _truthful(self, reply: Reply) -> Reply:
        """A guard's word that nothing was written is an error here, unless `quiet` is set."""
        asked, shared, confirmed = self._asked, self._setting.chain.shared, self._setting.confirmed
        written, why = mark_of(reply)
        if reply.error or asked.tool in self._deployment.quiet:
            return reply
        if written == "no":
            return Reply.failed("refused", f"this call wrote nothing: {why}")
        plan = shared.plans[asked.tool]
        if plan.key and plan.traits.old_keys:
            # Programs that were written for formats 1 and 2 learn of a repeat from this error.
            if (identity := shared.intents.identity(asked)) in confirmed and written == "earlier":
                return self._refused(why)
            confirmed.add(identity)
        return reply
