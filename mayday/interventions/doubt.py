"""What may follow when a write's outcome is unknown. That depends on the kind of write."""

from contextlib import suppress

from mayday.core.calls import LATE_WRITE_SECONDS, OUTCOME_UNKNOWN, Call, Failure, Reply
from mayday.core.tools import SLEEP
from mayday.interventions.base import Flow, GuardState
from mayday.interventions.intents import Intent, LedgerError
from mayday.interventions.reader import RECENT_SECONDS
from mayday.interventions.witness import UNSEEN, Sighting
from mayday.interventions.writes import WritePlan

LONGEST_WAIT_SECONDS = 300
"""No call is kept waiting for longer, whatever a server asks or a user has declared."""
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 30
_KEY_MARGIN_SECONDS = 1


def died_by(intent: Intent, now: float) -> float:
    """Nobody noted when the try of a dead process ended, so the latest likely time is taken."""
    return min(now, intent.changed + LATE_WRITE_SECONDS)


class Doubt:
    """About one intent, during one call."""

    def __init__(self, plan: WritePlan, intent: Intent, shared: GuardState) -> None:
        self.last: Sighting = UNSEEN
        self.sent_in_this_call = False
        self.has_waited = False
        self._plan, self._intent, self._shared = plan, intent, shared
        self._witness = shared.witnesses.get(intent.tool)
        self._looked_after_the_wait = False

    def begin(self, failure: Failure, at: float) -> None:
        intent = self._intent
        if failure.code in OUTCOME_UNKNOWN:
            intent.failure = failure
        intent.fate, intent.changed = "in doubt", at
        with suppress(LedgerError):  # it then stays `sent`, which means the same
            self._shared.given.ledger.save(intent)

    def looked(self, once: bool = False) -> Flow[Sighting]:
        if self._witness is None:
            return UNSEEN
        left = self._intent.changed + self._wait() - self._shared.given.clock()
        self._looked_after_the_wait = left <= 0
        others = self._shared.given.ledger.find("place", self._intent.place)
        others = [one for one in others if not self._has_lost_its_row(one)]
        self.last = yield from self._witness.look(self._intent, others, once)
        return self.last

    def _has_lost_its_row(self, other: Intent) -> bool:
        """Whether the baseline shows that its row was deleted. A server may use that id again."""
        before, lag = self._intent.baseline, self._read_lag
        if not other.row or lag is None or before is None or before.partial:
            return False
        # A baseline may be a reading of some seconds before, but not from before our own void.
        age = 0 if other.fate == "closed" else RECENT_SECONDS
        was_due = other.changed + lag + age <= self._intent.first_sent
        return was_due and all(row != other.row for row, _ in before.rows)

    def watched(self) -> Flow[Sighting]:
        """Look often at first and then less often, until it shows or the wait is over."""
        intent, plan = self._intent, self._plan
        left = intent.changed + self._wait() - self._shared.given.clock()
        patience = min(left, LONGEST_WAIT_SECONDS)
        if plan.traits.safe_to_repeat or not self._witness:
            patience = 0
        elif self.has_live_key:
            patience = min(patience, self._key_seconds_left() / 2) if plan.looks else 0
        pause, self.has_waited = _FIRST_PAUSE_SECONDS, False
        while True:
            seen = (yield from self.looked()).seen
            can_be_finished = seen == "unfinished" and self.has_live_key
            if patience <= 0 or seen in ("landed", "unseen") or can_be_finished:
                return self.last
            seconds = min(pause, patience)
            yield Call(SLEEP, {"seconds": round(seconds + 0.001, 3)})
            patience, self.has_waited = patience - seconds, True
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    @property
    def has_live_key(self) -> bool:
        """A key that may have expired is no key."""
        return bool(self._intent.key) and self._key_seconds_left() > 0

    @property
    def trusts_key(self) -> bool:
        """Whether the guard may resend by its own choice. Only `stable_key` vouches for a key."""
        return self._plan.key is not None and self.has_live_key

    @property
    def is_cleared(self) -> bool:
        """Whether it is certain that nothing has landed, and that nothing will."""
        declared = self._plan.tool.late_write is not None and self._read_lag is not None
        return declared and self._looked_after_the_wait and self.last.seen == "absent"

    def may_resend(self, asked_again: bool) -> bool:
        """By the guard's choice; or, if the agent has `asked_again`, as it would unguarded."""
        plan, absent = self._plan, self.last.seen == "absent"
        if not (asked_again or plan.retries) or self.last.is_contested:
            return False
        if self.trusts_key or (asked_again and self.has_live_key) or self.is_cleared:
            return True
        if plan.traits.safe_to_repeat:
            stands_so = self.last.seen == "unseen" and self.last.row is not None
            return asked_again or absent or stands_so
        # If the try in doubt was the guard's own, the bare agent might never have come to a second.
        # And a key of the agent's own would have covered a retry that was not kept waiting.
        intent = self._intent
        as_bare = asked_again and not (plan.holds or intent.resent or intent.caller_key)
        return as_bare and absent and self._looked_after_the_wait

    def told(self, more: str = "") -> Reply:
        """The answer for a write that stays in doubt."""
        intent = self._intent
        failure = intent.failure or Failure("server_error")
        said = ("the write may have been saved", failure.message, more)
        text = "; ".join(filter(None, said))
        if self._plan.guarded:
            self._shared.note("ledger", "in doubt", f"{intent.tool}: {text}")
        return Reply.failed(failure.code, text, failure.retry_after)

    @property
    def _read_lag(self) -> float | None:
        """The user may vouch for it on the read, or on the write that the read shows."""
        lags = (self._witness.read.read_lag if self._witness else None, self._plan.tool.read_lag)
        return max((lag for lag in lags if lag is not None), default=None)

    def _wait(self) -> float:
        late_write = self._plan.tool.late_write
        return (LATE_WRITE_SECONDS if late_write is None else late_write) + (self._read_lag or 0)

    def _key_seconds_left(self) -> float:
        tool, age = self._plan.tool, self._shared.given.clock() - self._intent.first_sent
        if tool.key_lifetime is not None:
            # A resend may itself be slow to arrive.
            usual = min(LATE_WRITE_SECONDS, tool.key_lifetime / 2)
            slow = usual if tool.late_write is None else tool.late_write
            return tool.key_lifetime - slow - _KEY_MARGIN_SECONDS - age
        if self.sent_in_this_call:
            return LONGEST_WAIT_SECONDS - age
        # The agent's own prompt retry is no worse under the key than it would be without one.
        return LATE_WRITE_SECONDS - age if self._intent.id in self._shared.intents.sent else 0
