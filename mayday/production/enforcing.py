"""Takes one call through the guards to the real tools, and tells the caller the truth of it."""

from msgspec import Struct

from mayday.core.calls import LATE_WRITE_SECONDS, OUTCOME_UNKNOWN, Call, Reply, copied
from mayday.core.seeds import content_hash
from mayday.core.tools import CONTROLS, FINISH, SLEEP
from mayday.core.trace import Note
from mayday.production.setting import Caller, Held, Setting
from mayday.production.sharing import Busy
from mayday.tools.awaiting import settled

LONGEST_RETRY_AFTER_SECONDS = 300
MAX_INNER_CALLS = 100_000
MARK = "mayday"
"""The key, in the reply to a write, that says that the reply is a guard's."""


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
        except Busy:
            reply = Reply.failed("rate_limited", "other callers are busy with these records")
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
        turns = self._deployment.turns
        while True:
            try:
                with turns.taken(turns.wanted(self._asked, self._setting.chain.task)):
                    return self._drive()
            except _Hold as held:
                self._notes[:] = [note for note in self._notes if note.action == "added"]
                self._ask(held.call)

    def _drive(self) -> Reply:
        route = self._setting.chain.route(self._asked)
        try:
            call, origin = next(route)
            for _ in range(MAX_INNER_CALLS):
                call, origin = route.send(self._inner(call, origin))
        except StopIteration as end:
            reply: Reply = end.value
            return reply
        raise _GiveUp(f"the guards made {MAX_INNER_CALLS} calls")

    def _inner(self, call: Call, origin: str) -> Reply:
        if self._caller.gone.is_set():
            raise _GiveUp("the caller was cancelled")
        if problem := self._deployment.problem(call):
            if call.tool == SLEEP and origin != "agent":
                raise _GiveUp(f"the wait cannot be made: {problem}")
            return Reply.failed("invalid", problem)
        if call.tool in CONTROLS:
            return self._caller.control(self._deployment, self._in_real_time(call, origin), origin)
        if self._deployment.writes(call):
            return self._write(call, origin)
        self._reads += 1
        return self._send(call)

    def _in_real_time(self, call: Call, origin: str) -> Call:
        if call.tool != SLEEP or origin == "agent":
            return call
        seconds = call.args["seconds"]
        if origin == "look_before_retry" and seconds == LATE_WRITE_SECONDS:
            return call.with_args({"seconds": self._deployment.late_write})
        if seconds > LONGEST_RETRY_AFTER_SECONDS:
            raise _GiveUp(f"the server asks for a wait of {seconds} s")
        return call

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
        last = self._sent[-1].reply if self._sent else None
        if last and (last.error or self._deployment.writes(self._asked)):
            return last
        return Reply.failed("refused", why)

    def _truthful(self, reply: Reply) -> Reply:
        """Success only for a write that this call made, and a clear no only if none can be."""
        stood_in = [note.text for note in self._notes if note.action in ("refused", "absorbed")]
        # A try that was not turned down may have been saved, whatever the later ones were told.
        open_ = [s.reply for s in self._sent if s.reply.code in (None, *OUTCOME_UNKNOWN)]
        if reply.error is None and open_ and not stood_in:
            return self._made(reply)
        why = "; ".join(stood_in) or (reply.error.message if reply.error else "a guard answered")
        if reply.error is None and self._asked.tool in self._deployment.quiet:
            return _marked(reply, "unknown" if open_ else "no", why)
        if open_ and reply.code not in OUTCOME_UNKNOWN:
            code = open_[-1].code or "server_error"
            return Reply.failed(code, f"the write may have been saved; after it: {why}")
        if reply.error:
            return reply
        last = self._sent[-1].reply if self._sent else None
        return last or Reply.failed("refused", f"this call wrote nothing: {why}")

    def _made(self, reply: Reply) -> Reply:
        last, confirmed = self._sent[-1], self._setting.confirmed
        argument = self._tools[last.call.tool].idempotency or ""
        # A key that the caller chose is the caller's own word that two calls are one write.
        if (key := last.call.args.get(argument)) and key != self._asked.args.get(argument):
            if key in confirmed:
                why = (
                    "this operation has made the same write, and both have one key; "
                    "a second one needs an operation id of its own"
                )
                refusal = self._refused(why)
                lenient = self._asked.tool in self._deployment.quiet
                return _marked(reply, "earlier", why) if lenient else refusal
            confirmed.add(key)
        if last.reply.error:
            return _marked(reply, "yes", "the reply was lost, and the books show the write")
        return reply


def _marked(reply: Reply, written: str, why: str) -> Reply:
    value = reply.value if isinstance(reply.value, dict) else {"result": reply.value}
    return Reply({**value, MARK: {"written": written, "why": why}})
