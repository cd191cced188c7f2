"""Which intent a call belongs to, which key it carries, and which earlier intents it undoes."""

from collections.abc import Mapping

from mayday.core import paths
from mayday.core.calls import Call, Row, listed
from mayday.core.canonical import NUMERIC, canonical, canonical_record
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.interventions.intents import Intent, Ledger
from mayday.interventions.writes import WritePlan

_KEY_LENGTH = 32
_UNDOING = frozenset(
    [
        "void",
        "cancel",
        "reverse",
        "revert",
        "undo",
        "revoke",
        "delete",
        "remove",
        "recall",
        "rescind",
        "refund",
    ]
)
_SETTING = frozenset(("set", "update", "change", "modify", "edit"))


def facts(plan: WritePlan, call: Call) -> Row:
    """What a call asks for, in canonical values, whatever its prose, key or precondition."""
    args = _wording(plan, call)
    for path, spec in plan.tool.arguments.leaves.items():
        if spec.type == "text":
            args = paths.without(args, path)
    return args


def named_records(tool: Tool, call: Call) -> set[str]:
    leaves = tool.arguments.leaves
    named = tool.named(call.args).items()
    return {f"{leaves[path].of}/{canonical(one)}" for path, ids in named for one in ids}


def place_of(plan: WritePlan, call: Call) -> str:
    lookup = plan.lookup
    if lookup and lookup.by:
        return content_hash(call.tool, canonical(lookup.subjects(call)[:1]))[:32]
    shown = lookup.same.values() if lookup and not lookup.updates else None
    named = plan.tool.named(call.args).items()
    ids = sorted(str(canonical(i)) for n, some in named for i in some if not shown or n in shown)
    return content_hash(call.tool, ids)[:32]


class OperationIntents:
    """One operation's intents, as one start of the agent meets them.

    A call maps to the first equal intent that this start has not been told the success of. So after
    a restart the n-th call finds the n-th intent, and a retry finds the one that it retries.
    """

    def __init__(self, ledger: Ledger, operation: str, plans: Mapping[str, WritePlan]) -> None:
        self.told: set[str] = set()
        self.sent: set[str] = set()
        """The ids of the intents whose success this start has been told, and that it has sent."""
        self._ledger, self._operation, self._plans = ledger, operation, plans

    def all(self) -> list[Intent]:
        return self._ledger.find("operation", self._operation)

    def identity(self, call: Call) -> str:
        return content_hash(self._operation, call.tool, facts(self._plans[call.tool], call))[:32]

    def of(self, call: Call, identity: str, subjects: tuple[str, ...]) -> Intent:
        """The intent that the call repeats, or else a new one, which has not been saved."""
        plan = self._plans[call.tool]
        equal = self._ledger.find("identity", identity)
        given = call.at(plan.tool.idempotency)
        caller_key = content_hash(self._operation, call.tool, given)[:32] if given else ""
        if plan.guarded and caller_key and not equal:
            # The server takes two calls under one key for one write, so no guard may part them.
            for earlier in self._ledger.find("caller_key", caller_key):
                if earlier.fate not in ("rejected", "held", "closed"):
                    return earlier
        if found := self._among([one for one in equal if one.fate != "closed"], plan, call):
            return found
        number = max((one.number + 1 for one in equal), default=0)
        return Intent(
            id=content_hash(identity, number)[:16],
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
        if not plan.key or (given and not (plan.key.overrule or plan.traits.old_keys)):
            return str(given or "")
        renewed = [intent.renewals] if intent.renewals else []
        if not plan.traits.old_keys:
            return content_hash(intent.identity, intent.number, *renewed)[:_KEY_LENGTH]
        if intent.key and not intent.renewals:
            return intent.key
        key = content_hash(self._operation, _old_identity(plan.tool, call), *renewed)[:_KEY_LENGTH]
        taken = any(other.id != intent.id for other in self._ledger.find("key", key))
        return f"{key}-{intent.id[:4]}" if taken else key

    def undone_by(self, landed: Intent) -> list[Intent]:
        """The earlier intents that no longer stand, so that an equal call is new work."""
        plan = self._plans[landed.tool]
        if _is_setter(plan):
            others = [one for one in self.all() if one.tool in self._plans]
            found = [one for one in others if _is_overwritten(one, landed, self._plans)]
        elif _UNDOING.intersection(words := _words(landed.tool)) or words[0].startswith("un"):
            found = [one for one in self.all() if _is_voided(one, landed, self._plans)]
        else:
            return []
        return [one for one in found if one.fate == "landed" and one.id != landed.id]

    def _among(self, equal: list[Intent], plan: WritePlan, call: Call) -> Intent | None:
        if not plan.guarded:
            return next((one for one in equal if one.fate != "landed"), None)
        alike, by_prose = equal, _prose_tells_apart(plan)
        if by_prose:
            wording = _wording(plan, call)
            alike = [one for one in equal if _wording(plan, Call(one.tool, one.args)) == wording]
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


def _words(name: str) -> list[str]:
    return paths.words(name) or [""]


def _is_setter(plan: WritePlan) -> bool:
    """Versions of formats 1 and 2 made no experiment, so there the tool's name has to do."""
    if plan.traits.old_keys:
        return _words(plan.tool.name)[0] in _SETTING
    return plan.traits.safe_to_repeat or bool(plan.lookup and plan.lookup.sets)


def _is_overwritten(earlier: Intent, later: Intent, plans: Mapping[str, WritePlan]) -> bool:
    one, other = plans[earlier.tool], plans[later.tool]
    records = [named_records(plans[i.tool].tool, Call(i.tool, i.args)) for i in (earlier, later)]
    if records[0] != records[1] or earlier.identity == later.identity:
        return False
    return one is other or (one.traits.safe_to_repeat and other.traits.safe_to_repeat)


def _is_voided(earlier: Intent, later: Intent, plans: Mapping[str, WritePlan]) -> bool:
    """The later write names the row that the earlier made, or is its opposite on one record."""
    if earlier.tool == later.tool or earlier.tool not in plans:
        return False
    given = {str(canonical(value)) for _, value in paths.leaves(later.args)}
    asked = {str(canonical(value)) for _, value in paths.leaves(earlier.args)}
    replied = earlier.reply.get("id") if isinstance(earlier.reply, dict) else earlier.reply
    made = {str(canonical(one)) for one in (earlier.row, *listed(replied)) if one} - asked
    if made & given:
        return True
    about = [word.removeprefix("un") for word in _words(later.tool) if word not in _UNDOING]
    related = any(len(a) > 2 and a[:3] == b[:3] for a in about for b in _words(earlier.tool))
    ids = [named_records(plans[i.tool].tool, Call(i.tool, i.args)) for i in (earlier, later)]
    return related and (bool(ids[1]) and ids[1] <= ids[0] if any(ids) else bool(given & asked))
