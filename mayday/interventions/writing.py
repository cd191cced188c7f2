"""Takes each write through one fixed order: check, record, send, resolve."""

from contextlib import suppress
from uuid import uuid4

from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Failure, Reply
from mayday.core.tools import BARE, SLEEP
from mayday.interventions import doubt, reading
from mayday.interventions.answers import as_if_written, marked
from mayday.interventions.base import ATTEMPTS, Flow, GuardState, Ruling, Scope
from mayday.interventions.intents import Fate, Intent, LedgerError, RowsBefore
from mayday.interventions.undoing import named_records
from mayday.interventions.witness import Sighting
from mayday.interventions.writes import WritePlan

LONGEST_TURN_SECONDS = 900
MOST_RESENDS_OF_A_SUCCESS = 3
_UNCONFIRMED = "success was reported, but the write could not be confirmed"
_DIED = Failure("server_error", "the process that sent it never heard the reply")


def written(call: Call, shared: GuardState) -> Flow[Reply]:
    """The lease covers the intent, and the records that the write names if a guard reads them."""
    plan, owner = shared.plans[call.tool], uuid4().hex
    identity = shared.intents.identity(call)
    names = {identity, *(named_records(plan.tool, call) if plan.checks or plan.looks else ())}
    write, shared.acting = None, "ledger"
    try:
        waited, pause = 0.0, 0.01
        while not shared.given.ledger.lease(owner, names):
            if waited > LONGEST_TURN_SECONDS:
                return Reply.failed("rate_limited", "other callers are busy with these records")
            yield Call(SLEEP, {"seconds": pause})
            waited, pause = waited + pause, min(2 * pause, 1.0)
        subjects = tuple(plan.tool.subjects(call.args, shared.task.subjects))
        intent = shared.intents.of(call, identity, subjects)
        write = Write(call, plan, intent, shared)
        reply = yield from write.run()
        yield from _confirmed_with(write, shared)
        if reply.error is None:
            shared.intents.answered(intent)
        return reply
    except LedgerError as error:
        why = f"the ledger cannot be used: {error}"
        shared.note("ledger", "refused", why)
        tried = (one for one in shared.intents.sent.values() if one.identity == identity)
        if write.may_have_landed if write else any(one.in_doubt for one in tried):
            return Reply.failed("server_error", f"the write may have been saved; {why}")
        return Reply.failed("refused", why)
    finally:
        with suppress(LedgerError):  # the lease then runs out
            shared.given.ledger.release(owner)


def _confirmed_with(write: "Write", shared: GuardState) -> Flow[None]:
    """The look that has confirmed a follow-up shows the decision before it too."""
    for earlier in [one for one in shared.to_confirm if one is not write]:
        if earlier.shows_with(write):
            shared.to_confirm.remove(earlier)
            yield from earlier.confirm()


def last_look(shared: GuardState) -> Flow[None]:
    """Before any guard acts at the end, look once more for each write that is not known."""
    with suppress(LedgerError):
        doubted = left_in_doubt(shared)
        while shared.to_confirm:
            yield from shared.to_confirm.pop(0).confirm()
        for intent in (*doubted, *_put_off_by_another(shared)):
            yield from looked_for_again(intent, shared)


def _put_off_by_another(shared: GuardState) -> list[Intent]:
    """A process that died may not have come to confirm these."""
    intents, plans = shared.intents, shared.plans
    landed = (i for i in intents.all() if i.fate == "landed" and not (i.unconfirmed or i.answer))
    theirs = (one for one in landed if one.id not in intents.told and one.tool in plans)
    return [one for one in theirs if plans[one.tool].is_confirmed_later]


def left_in_doubt(shared: GuardState) -> list[Intent]:
    return [one for one in shared.intents.all() if is_open(one, shared)]


def is_open(intent: Intent, shared: GuardState) -> bool:
    plan = shared.plans.get(intent.tool)
    return bool(plan and plan.guarded) and (intent.in_doubt or intent.unconfirmed)


def looked_for_again(intent: Intent, shared: GuardState) -> Flow[None]:
    """One look, and no write. An intent that another caller is working on is left to them."""
    ledger, owner = shared.given.ledger, uuid4().hex
    with suppress(LedgerError):
        try:
            if ledger.lease(owner, [intent.identity]):
                call = Call(intent.tool, intent.args)
                yield from Write(call, shared.plans[intent.tool], intent, shared).look()
        finally:
            ledger.release(owner)


class Write:
    """One call of a write tool, by the agent or by a guard, and the intent that it belongs to."""

    def __init__(self, call: Call, plan: WritePlan, intent: Intent, shared: GuardState) -> None:
        self.may_have_landed = intent.in_doubt or intent.fate == "landed"
        self._call, self._plan, self._intent, self._shared = call, plan, intent, shared
        self._witness = shared.witnesses.get(call.tool)
        self._doubt = doubt.Doubt(plan, intent, shared)
        self._precondition = call.at(plan.tool.precondition)
        self._conflicts: list[int] = []
        looker = "look_before_retry" if plan.looks else "stable_key" if plan.key else "ledger"
        self._looker = shared.acting = looker
        if intent.id in shared.intents.sent:
            shared.intents.sent[intent.id] = intent
        if intent.scrubbed:
            intent.args = self._keyed(call).args

    def run(self) -> Flow[Reply]:
        intent = self._intent
        if intent.fate == "landed":
            return (yield from self._repeated())
        if intent.fate == "sent":
            self._doubt.begin(_DIED, doubt.died_by(intent, self._shared.given.clock()))
        if intent.in_doubt and self._plan.guarded and (told := (yield from self._resolved(True))):
            return told
        for attempt in range(ATTEMPTS):
            if refusal := (yield from self._checked()):
                return refusal
            first_try = not intent.in_doubt
            intent.resent = attempt > 0 or (intent.resent and not first_try)
            reply = yield from self._sent()
            if reply.error is None:
                return (yield from self._succeeded(reply))
            if told := (yield from self._failed(reply.error, first_try, attempt)):
                return told
        return self._refused("require", Ruling(None, "the books keep changing"))

    def look(self) -> Flow[None]:
        intent = self._intent
        if intent.fate == "sent":
            self._doubt.begin(_DIED, doubt.died_by(intent, self._shared.given.clock()))
        if (sighting := (yield from self._doubt.looked())).seen == "landed":
            if intent.unconfirmed:
                self._landed(Reply(intent.reply))
            elif intent.fate != "landed":
                self._found(sighting, earlier=True)
        elif intent.fate == "landed" and sighting.seen == "unfinished" and not intent.unconfirmed:
            self._unconfirmed()
        elif intent.in_doubt and self._doubt.is_cleared:
            self._save("rejected")

    def confirm(self) -> Flow[None]:
        self._shared.acting = self._looker
        yield from self._confirmed(Reply(self._intent.reply))

    def shows_with(self, other: "Write") -> bool:
        reads = [w._witness.call_for(w._call) if w._witness else None for w in (self, other)]
        return other._plan.confirms and not other._plan.is_confirmed_later and reads[0] == reads[1]

    def _checked(self) -> Flow[Reply | None]:
        """A write that may have landed is not judged by the marks that it left itself."""
        intent, shared, reader = self._intent, self._shared, self._shared.reader
        if intent.in_doubt and (not self._plan.guarded or self._doubt.last.seen != "absent"):
            return None
        call = self._call
        for one in self._plan.checks:
            shared.acting = one.name
            reader.conditional, reused = bool(self._plan.tool.precondition), reader.reused
            ruling = yield from one.check(call, Scope(one.name, shared))
            if ruling.call is None and reader.reused > reused:  # never refuse on an old reading
                reader.begin(strict=True)
                ruling = yield from one.check(call, Scope(one.name, shared))
            reader.conditional = False
            allowed = intent.answer == "approved" or call.tool in shared.given.asks_a_person
            if ruling.call is None and not (ruling.held and allowed):
                return self._refused(one.name, ruling, one.quiet)
            call = ruling.call or call
        self._precondition = call.at(self._plan.tool.precondition)
        if len(self._conflicts) > 1 and self._conflicts[-1] == reader.surprises:
            # A second conflict though nothing has changed: the server is replaying the first. It
            # does so after a restart too, which then takes the same steps to the same new key.
            intent.renewals += 1
            self._conflicts.clear()
        return None

    def _refused(self, by: str, ruling: Ruling, quiet: bool = False) -> Reply:
        intent, shared, tool = self._intent, self._shared, self._plan.tool
        if intent.in_doubt:
            return self._doubt.told(f"it is not sent again, because {ruling.reason}")
        if ruling.record is not None:
            shared.note(by, "absorbed", ruling.reason)
            return marked(as_if_written(tool, ruling.record), "no", ruling.reason)
        why = ruling.reason
        if ruling.held and intent.answer != "denied":
            intent.args, intent.why = self._call.args, why
            self._save("held")
            shared.note(by, "held", why)
        else:
            shared.note(by, "refused", why)
        shared.refused = why if ruling.refer else ""
        return marked(as_if_written(tool), "no", why) if quiet else Reply.failed("refused", why)

    def _sent(self) -> Flow[Reply]:
        intent, shared = self._intent, self._shared
        shared.acting = self._looker
        if not intent.in_doubt or not self._plan.guarded:
            intent.key = shared.intents.key_for(intent, self._call)
            intent.args = self._keyed(self._call).args
            intent.baseline = yield from self._baseline()
            intent.first_sent = shared.given.clock()
        intent.strays += intent.in_doubt and not self._doubt.has_live_key
        self._save("sent")
        self.may_have_landed = self._doubt.sent_in_this_call = True
        shared.intents.sent[intent.id] = intent
        shared.acting = "retry_write" if self._plan.retries else self._looker
        reply = yield self._request()
        shared.acting = self._looker
        return reply

    def _keyed(self, call: Call) -> Call:
        argument, key = self._plan.tool.idempotency, self._intent.key
        is_as_given = not key or key == str(call.at(argument) or "")
        return call if is_as_given or not argument else call.with_value(argument, key)

    def _request(self) -> Call:
        """The first wording goes out again, because some servers refuse a key with another."""
        request, argument = Call(self._call.tool, self._intent.args), self._plan.tool.precondition
        if argument and self._precondition:
            return request.with_value(argument, self._precondition)
        return request.without(argument)

    def _baseline(self) -> Flow[RowsBefore | None]:
        plan, witness = self._plan, self._witness
        if not (witness and plan.guarded) or (witness.carries_key and self._intent.key):
            return None
        known = yield from witness.baseline(self._call, free=True)
        if known is None and self._shared.given.outcomes and not witness.lookup.among_others:
            # The world has declared one decision a subject, so any such record is this decision.
            return RowsBefore(fields={} if witness.lookup.updates else None)
        if (
            known is None
            and plan.looks
            and not (known := (yield from witness.baseline(self._call)))
        ):
            why = f"{witness.read.name} cannot be read, so this write could not be looked for"
            self._shared.note("look_before_retry", "watched", why)
        return known

    def _failed(self, failure: Failure, first_try: bool, attempt: int) -> Flow[Reply | None]:
        """None where it is to be sent again."""
        plan, shared = self._plan, self._shared
        last = attempt == ATTEMPTS - 1
        if first_try and failure.code not in OUTCOME_UNKNOWN:
            self.may_have_landed = False
            with suppress(LedgerError):  # it then stays in doubt, which is safe
                self._save("rejected")
            if failure.code == "conflict" and plan.tool.precondition and plan.checks:
                self._conflicts.append(shared.reader.surprises)
                shared.reader.begin(strict=True)
                return None
            if last or not plan.retries or failure.code not in TURNED_AWAY:
                return Reply(error=failure)
        else:
            # Only a first try can be rejected. Whatever a later one is told, the doubt stays.
            # If our key has turned the agent's retry away, the bare agent would have been done.
            self._intent.resent |= failure.code == "conflict" and bool(self._intent.key)
            self._doubt.begin(failure, shared.given.clock())
            if not plan.guarded:
                return Reply(error=failure) if first_try else self._doubt.told(_after(failure))
            # A conflict may mean that the first try is still under way.
            again = failure.code in (*OUTCOME_UNKNOWN, *TURNED_AWAY, "conflict")
            if told := (yield from self._resolved(False, again and not last, failure)):
                return told
        if (wait := reading.pause(failure, attempt)) > doubt.LONGEST_WAIT_SECONDS:
            return (
                self._doubt.told(_after(failure)) if self._intent.in_doubt else Reply(None, failure)
            )
        if failure.code in TURNED_AWAY or (attempt and not self._doubt.has_waited):
            yield Call(SLEEP, {"seconds": wait})
            if self._intent.in_doubt and not self._doubt.may_resend(False):  # its key has run out
                return self._doubt.told()
        return None

    def _resolved(
        self, asked_again: bool, may_resend: bool = True, failure: Failure | None = None
    ) -> Flow[Reply | None]:
        """None where it may be sent again."""
        sighting = yield from self._doubt.watched()
        if sighting.seen == "landed":
            return self._found(sighting, earlier=asked_again)
        self._shared.reader.begin(strict=True)
        if may_resend and self._doubt.may_resend(asked_again):
            if self._doubt.is_cleared:
                self.may_have_landed = False
                self._save("rejected")
            return None
        if self._doubt.is_cleared:
            self._save("rejected")
            code = self._intent.failure.code if self._intent.failure else "server_error"
            return Reply.failed(code, "the write was not saved, so it may be made again")
        later = failure and failure.code not in OUTCOME_UNKNOWN
        return self._doubt.told(_after(failure) if failure and later else "")

    def _found(self, sighting: Sighting, earlier: bool) -> Reply:
        intent, tool = self._intent, self._plan.tool
        said = intent.failure.code if intent.failure else "nothing"
        found = as_if_written(tool, sighting.row)
        intent.row = sighting.row_id
        self._landed(found)
        text = f"{tool.name} answered {said}, but the write had landed"
        self._shared.note(self._looker, "corrected", text)
        if earlier:
            return marked(found, "earlier", "an earlier try of this write has landed")
        return marked(found, "yes", "the reply was lost, and the books show the write")

    def _succeeded(self, reply: Reply) -> Flow[Reply]:
        plan = self._plan
        self._landed(reply)
        damaged = plan.guarded and self._is_damaged(reply)
        if plan.is_confirmed_later and not damaged:
            self._shared.to_confirm.append(self)
            return reply
        return (yield from self._confirmed(reply)) if plan.confirms or damaged else reply

    def _is_damaged(self, reply: Reply) -> bool:
        """Whether a tool that answers with a record has answered with nothing, or with scraps."""
        shape = self._plan.tool.reply
        return bool(shape) and BARE not in shape and not (reply.value and type(reply.value) is dict)

    def _landed(self, reply: Reply) -> None:
        """The write has been made, so a ledger that fails now must not turn it into an error."""
        intent, intents = self._intent, self._shared.intents
        intent.reply, intent.failure, intent.unconfirmed = reply.value, None, False
        if self._witness:
            intent.row = self._witness.row_in(reply.value, self._call) or intent.row
        intents.told.add(intent.id)
        with suppress(LedgerError):
            self._save("landed")
            for undone in intents.undone_by(intent):
                undone.fate = "closed"
                self._shared.given.ledger.save(undone)
        intent.fate = "landed"

    def _confirmed(self, reply: Reply) -> Flow[Reply]:
        """A reported success is sent again only under its key. If it never shows, that is said."""
        intent, doubted = self._intent, self._doubt
        for resends in range(MOST_RESENDS_OF_A_SUCCESS + 1):
            sighting = yield from doubted.looked(once=True)
            if sighting.seen == "landed":
                if self._is_damaged(reply):
                    found = as_if_written(self._plan.tool, sighting.row)
                    reply = marked(found, "yes", "the reply was damaged; the books show the write")
                    self._landed(found)
                elif intent.unconfirmed:
                    self._landed(reply)
                return reply
            if sighting.seen in ("unseen", "unclear") and not self._is_damaged(reply):
                if sighting.read_failed and self._plan.confirms:
                    self._shared.unread.append(intent)
                    self._shared.note(self._looker, "in doubt", _UNCONFIRMED)
                return reply
            if (
                resends == MOST_RESENDS_OF_A_SUCCESS
                or sighting.is_contested
                or not doubted.trusts_key
            ):
                break
            self._shared.note("stable_key", "corrected", "it did not show, so it was sent again")
            intent.strays += 1  # until a reply names it, the resend may have made a row
            with suppress(LedgerError):
                self._save("landed")
            again = yield self._request()
            if again.code in TURNED_AWAY:
                intent.strays -= 1
            elif not (again.error or self._is_damaged(again)):
                intent.strays -= 1
                self._landed(reply := again)
        return marked(reply, "unknown", self._unconfirmed())

    def _unconfirmed(self) -> str:
        why = _UNCONFIRMED
        self._intent.unconfirmed, self._intent.why = True, why
        with suppress(LedgerError):
            self._save("landed")
        self._shared.note(self._looker, "in doubt", why)
        return why

    def _repeated(self) -> Flow[Reply]:
        """An agent may repeat a call because it has looked, and has not seen the first."""
        intent, plan, shared = self._intent, self._plan, self._shared
        if voids := shared.intents.voids_in_doubt(intent):
            why = f"it was made earlier, and {voids[0].tool}, which would undo it, is in doubt"
            return self._refused("ledger", Ruling(None, why, refer=False))
        shared.intents.told.add(intent.id)
        shared.to_confirm[:] = [one for one in shared.to_confirm if one._intent.id != intent.id]
        if intent.answer == "landed" and intent.reply is None:  # only a person has seen it
            intent.reply = as_if_written(plan.tool).value
        reply = Reply(intent.reply)
        if plan.traits.safe_to_repeat and not intent.key:  # someone else may have changed it since
            intent.fate = "recorded"
            return (yield from self.run())
        if not intent.answer:
            reply = yield from self._confirmed(reply)
        if intent.unconfirmed:
            return reply
        why = (
            "this operation has made the same write earlier; "
            "a second one needs an operation id of its own"
        )
        shared.note("ledger", "absorbed", why)
        return marked(Reply(intent.reply), "earlier", why)

    def _save(self, fate: Fate) -> None:
        self._intent.fate, self._intent.changed = fate, self._shared.given.clock()
        self._shared.given.ledger.save(self._intent)


def _after(failure: Failure) -> str:
    return f"a later try was answered {failure.code}: {failure.message}".rstrip(": ")
