"""Which intent a call belongs to, which key it carries, and which earlier intents it undoes."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import dropwhile

from mayday.core import paths
from mayday.core.calls import Call, Row
from mayday.core.canonical import NUMERIC, canonical, canonical_record
from mayday.core.secrets import scrub
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.interventions.intents import Intent, Ledger, LedgerError
from mayday.interventions.undoing import may_undo, overwrites, voiding
from mayday.interventions.writes import WritePlan

_KEY_LENGTH = 32
_UNTOLD_SECONDS = 86_400
"""For so long after its fate was settled, a later turn may still retry a write."""


def facts(plan: WritePlan, call: Call) -> Row:
    """What a call asks for, in canonical values, whatever its prose, key or precondition."""
    args = _wording(plan, call)
    for path, spec in plan.tool.arguments.leaves.items():
        if spec.type == "text":
            args = paths.without(args, path)
    return args


def place_of(plan: WritePlan, call: Call) -> str:
    """Tools whose rows stand in one list have one place."""
    lookup = plan.lookup
    where = [lookup.read, lookup.rows] if lookup and not lookup.updates else call.tool
    if lookup and lookup.by:
        return content_hash(where, canonical(lookup.subjects(call)[:1]))[:32]
    shown = lookup.same.values() if lookup and not lookup.updates else None
    named = plan.tool.named(call.args).items()
    ids = sorted(str(canonical(i)) for n, some in named for i in some if not shown or n in shown)
    return content_hash(where, ids)[:32]


class OperationIntents:
    """One operation's intents, as one start of the agent meets them.

    A call maps to the first equal intent that this start has not been told the success of. So after
    a restart the n-th call finds the n-th intent, and a retry finds the one that it retries.

    In a conversation each turn has intents of its own. It also takes over those of earlier turns
    whose success the agent never heard of, since a user who says "try again" means the same write.
    """

    def __init__(self, ledger: Ledger, operation: str, plans: Mapping[str, WritePlan]) -> None:
        self.told: set[str] = set()
        """The ids of the intents whose success this start has been told."""
        self.sent: dict[str, Intent] = {}
        """Those that it has sent, by id, as it last knew them."""
        self._ledger, self._operation, self._plans = ledger, operation, plans
        self._turn: tuple[str, ...] = ()
        self._turn_began = 0.0

    def begin_turn(self, turn: str, now: float) -> None:
        self._turn, self._turn_began = (turn,), now

    def answered(self, intent: Intent) -> None:
        """The agent is being told of its success, so no later turn takes it over."""
        if self._turn and intent.fate == "landed" and not (intent.told or intent.unconfirmed):
            intent.told = True
            with suppress(LedgerError):  # an equal call in the next turn then counts as a retry
                self._ledger.save(intent)

    def all(self) -> list[Intent]:
        return self._ledger.find("operation", self._operation)

    def identity(self, call: Call) -> str:
        return content_hash(self._operation, call.tool, facts(self._plans[call.tool], call))[:32]

    def of(self, call: Call, identity: str, subjects: tuple[str, ...]) -> Intent:
        """The intent that the call repeats, or else a new one, which has not been saved."""
        intent = self._of(call, identity, subjects)
        intent.turns += tuple(turn for turn in self._turn if turn not in intent.turns)
        return intent

    def _of(self, call: Call, identity: str, subjects: tuple[str, ...]) -> Intent:
        plan = self._plans[call.tool]
        equal = self._of_this_turn(self._ledger.find("identity", identity))
        given = None if plan.traits.ignores_key else call.at(plan.tool.idempotency)
        caller_key = content_hash(self._operation, call.tool, given)[:32] if given else ""
        under_key = self._under(caller_key) if plan.guarded and not equal else []
        for earlier in self._of_this_turn(under_key):
            if _may_stand(earlier) and _is_respelled(plan, Call(call.tool, earlier.args), call):
                return earlier
        if found := self._among([one for one in equal if one.fate != "closed"], plan, call):
            if not (_may_stand(found) and self._is_set_anew(found)):
                return found
            found.fate = "closed"
            self._ledger.save(found)
        number = max((one.number + 1 for one in equal if one.turns[:1] == self._turn), default=0)
        return Intent(
            id=content_hash(identity, number, *self._turn)[:16],
            operation=self._operation,
            tool=call.tool,
            args=call.args,
            identity=identity,
            number=number,
            place=place_of(plan, call),
            caller_key=caller_key,
            subjects=subjects,
        )

    def key_for(self, intent: Intent, call: Call) -> str:
        """The key of an intent that has not been sent, or was rejected. Empty if it has none."""
        plan = self._plans[call.tool]
        given = call.at(plan.tool.idempotency)
        if plan.traits.ignores_key and not plan.key:
            return ""
        # An HTTP client may have sent its key before, by another way than through these guards.
        replaces = plan.key and (plan.key.overrule or plan.traits.old_keys) and not plan.tool.http
        if not plan.key or (given and not replaces):
            return str(given or "")
        # The server would have met one key twice, so no guard may give it two. Formats 1 and 2
        # always did for calls that differ.
        for earlier in self._under(intent.caller_key) if not intent.renewals else ():
            if earlier.identity == intent.identity or not plan.traits.old_keys:
                return earlier.key
        renewed = [*intent.turns[:1], *([intent.renewals] if intent.renewals else [])]
        if not plan.traits.old_keys:
            return content_hash(intent.identity, intent.number, *renewed)[:_KEY_LENGTH]
        if intent.key and not intent.renewals:
            return intent.key
        key = content_hash(self._operation, _old_identity(plan.tool, call), *renewed)[:_KEY_LENGTH]
        taken = any(other.id != intent.id for other in self._ledger.find("key", key))
        return f"{key}-{intent.id[:4]}" if taken else key

    def undone_by(self, landed: Intent) -> list[Intent]:
        """The earlier intents that no longer stand, so that an equal call is new work."""
        if not may_undo(self._plans[landed.tool]):
            return []
        stand = [one for one in self._that_may_stand() if one.fate == "landed"]
        return [
            one
            for n, one in enumerate(stand)
            if overwrites(landed, one, self._plans)
            or any(by.id == landed.id for by in voiding(stand[n + 1 :], one, self._plans))
        ]

    def voids_in_doubt(self, landed: Intent) -> list[Intent]:
        """The writes of this start that would take it back, and may or may not have."""
        voids = voiding(self._after(landed), landed, self._plans)
        return [one for one in voids if one.in_doubt and one.id in self.sent]

    def _of_this_turn(self, intents: list[Intent]) -> list[Intent]:
        def is_taken_over(one: Intent) -> bool:
            is_recent = one.changed > self._turn_began - _UNTOLD_SECONDS
            is_over = one.told or one.fate in ("rejected", "closed")
            return not is_over and (bool(one.unsettled) or is_recent)

        if not self._turn:
            return intents
        return [one for one in intents if self._turn[0] in one.turns or is_taken_over(one)]

    def _that_may_stand(self) -> list[Intent]:
        known = (one for one in self.all() if one.tool in self._plans and _may_stand(one))
        return sorted(known, key=lambda one: one.first_sent)

    def _after(self, intent: Intent) -> list[Intent]:
        return list(dropwhile(lambda one: one.id != intent.id, self._that_may_stand()))[1:]

    def _is_set_anew(self, intent: Intent) -> bool:
        """Whether another value may have been set since, though one of the two is in doubt."""
        plan = self._plans[intent.tool]
        only_sets = plan.traits.safe_to_repeat or plan.traits.old_keys
        if not (plan.guarded and only_sets and may_undo(plan)):
            return False
        return any(overwrites(one, intent, self._plans) for one in self._after(intent))

    def _under(self, caller_key: str) -> list[Intent]:
        """Those that reached the server under a key that the agent gave."""
        found = self._ledger.find("caller_key", caller_key) if caller_key else []
        return [one for one in found if _may_stand(one) or one.fate == "closed"]

    def _among(self, equal: list[Intent], plan: WritePlan, call: Call) -> Intent | None:
        if not plan.guarded:
            return next((one for one in equal if one.fate != "landed"), None)
        alike, by_prose = equal, _prose_tells_apart(plan)
        if by_prose:
            alike = [one for one in equal if _is_worded_as(plan, one, call)]
        for one in alike:
            if one.id not in self.told:
                return one
        if alike:
            return None if plan.traits.repeats else alike[-1]
        # Other words are a new message, unless one before it is in doubt or from before a restart.
        return next((one for one in equal if one.id not in self.told and _may_stand(one)), None)


def _wording(plan: WritePlan, call: Call) -> Row:
    tool = plan.tool
    args = canonical_record(call.without(tool.idempotency, tool.precondition).args, tool.args)
    for path in plan.traits.unordered:
        if isinstance(items := paths.value_at(args, path), list):
            args = paths.with_value(args, path, sorted(items, key=content_hash))
    return args


def _is_worded_as(plan: WritePlan, intent: Intent, call: Call) -> bool:
    """The ledger holds no secret, so the call is compared without its own."""
    asked = Call(call.tool, scrub(call.args)) if intent.scrubbed else call
    return _wording(plan, Call(intent.tool, intent.args)) == _wording(plan, asked)


def _is_respelled(plan: WritePlan, one: Call, other: Call) -> bool:
    """Whether two calls differ only in case, in order, or in how they write a number."""
    first, second = (
        sorted((path, str(canonical(v)).casefold()) for path, v in paths.leaves(facts(plan, call)))
        for call in (one, other)
    )
    return first == second


def _prose_tells_apart(plan: WritePlan) -> bool:
    specs = plan.tool.arguments.leaves.values()
    has_amount = any(
        s.type in NUMERIC or (s.schema or {}).get("format") == "decimal" for s in specs
    )
    return not (plan.traits.old_keys or has_amount)


def _may_stand(intent: Intent) -> bool:
    return intent.in_doubt or intent.fate == "landed"


def _old_identity(tool: Tool, call: Call) -> str:
    """How formats 1 and 2 hashed a call. It must never change, or a retry would pay twice."""
    spelled = {
        name: sorted(value, key=str) if tool.args[name].many else value
        for name, value in call.without(tool.idempotency, tool.precondition).args.items()
        if tool.args[name].type != "text" and value is not None
    }
    return content_hash(tool.name, spelled)
