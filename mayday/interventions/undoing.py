"""Whether a later write undoes an earlier one, so that an equal call is new work.

A wrong yes makes the earlier write twice after a restart. So a name counts only where all of it is
about the earlier write, and an amount only where it is the whole.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from mayday.core import paths
from mayday.core.calls import Call, listed
from mayday.core.canonical import canonical, number
from mayday.core.tools import Tool
from mayday.interventions.intents import Intent
from mayday.interventions.writes import WritePlan

_PAYING_BACK = frozenset(("void", "reverse", "revert", "undo", "recall", "refund"))
_UNDOING = _PAYING_BACK | {"cancel", "revoke", "delete", "remove", "rescind"}
_MAKING = frozenset(("create", "add", "make", "issue", "place", "open", "book", "schedule"))
_SETTING = frozenset(("set", "update", "change", "modify", "edit"))
_JOINING = frozenset(("from", "for", "the"))


def named_records(tool: Tool, call: Call) -> set[str]:
    leaves = tool.arguments.leaves
    named = tool.named(call.args).items()
    return {f"{leaves[path].of}/{canonical(one)}" for path, ids in named for one in ids}


def may_undo(plan: WritePlan) -> bool:
    return _is_setter(plan) or bool(_verbs(plan.tool))


def overwrites(later: Intent, earlier: Intent, plans: Mapping[str, WritePlan]) -> bool:
    one, other = plans[earlier.tool], plans[later.tool]
    if not _is_setter(other) or earlier.identity == later.identity:
        return False
    alike = one is other or (one.traits.safe_to_repeat and other.traits.safe_to_repeat)
    return alike and _records(one.tool, earlier) == _records(other.tool, later)


def voiding(
    later: Sequence[Intent], earlier: Intent, plans: Mapping[str, WritePlan]
) -> list[Intent]:
    """Those of the later writes that take the earlier back. None, if some of its amount stands."""
    tool = plans[earlier.tool].tool
    found = [one for one in later if _is_against(plans[one.tool].tool, one, tool, earlier)]
    for path, whole in (amounts := _amounts(tool, earlier)).items():
        parts = [_amounts(plans[one.tool].tool, one) for one in found]
        back = [_part(part, path, len(amounts) == 1) for part in parts]
        if None not in back and sum(filter(None, back)) < whole:
            return []
    return found


def _is_setter(plan: WritePlan) -> bool:
    """Versions of formats 1 and 2 made no experiment, so there the tool's name has to do."""
    if plan.traits.old_keys:
        return not _SETTING.isdisjoint(paths.words(plan.tool.name)[:1])
    return plan.traits.safe_to_repeat or bool(plan.lookup and plan.lookup.sets)


def _verbs(tool: Tool) -> set[str]:
    """The words of its name that may say that it undoes something."""
    words = paths.words(tool.name)
    return {w for n, w in enumerate(words) if w in _UNDOING or (not n and w.startswith("un"))}


def _is_against(tool: Tool, later: Intent, target: Tool, earlier: Intent) -> bool:
    """The later write names the row that the earlier made, or is its opposite on one record."""
    verbs, theirs = _verbs(tool), paths.words(target.name)
    # Neither `approve_refund` nor `cancel_order` undoes `refund_order`, but `cancel_refund` does.
    if tool.hands_off or not _verbs(target) < verbs:
        return False
    stems = [verb.removeprefix("un") for verb in verbs - _UNDOING]
    about = [w for w in paths.words(tool.name) if len(w) > 2 and w not in verbs | _JOINING]
    about = [word for word in about if word not in _MAKING] + list(_verbs(target))
    if not all(_is_among(stem, theirs) for stem in stems):
        return False
    given = {str(canonical(value)) for _, value in paths.leaves(later.args)}
    asked = {str(canonical(value)) for _, value in paths.leaves(earlier.args)}
    replied = earlier.reply.get("id") if isinstance(earlier.reply, dict) else earlier.reply
    made = {str(canonical(one)) for one in (earlier.row, *listed(replied)) if one} - asked
    foreign = [word for word in about if not _is_among(word, theirs)]
    if made & given:  # its one noun may be another name for that row
        return not foreign or len(about) == 1
    if not (about or stems) or (foreign and not stems):
        return False
    # `cancel_order` gives back no money that `credit_order` has moved.
    names_the_act = _is_among(theirs[0], [*about, *stems]) or theirs[0] in _MAKING
    if _amounts(target, earlier) and not (names_the_act or verbs & _PAYING_BACK):
        return False
    own, other = _records(tool, later), _records(target, earlier)
    return bool(own) and own <= other if own or other else bool(given & asked)


def _is_among(word: str, words: Sequence[str]) -> bool:
    """By its first letters, so that `payment` is among `pay` and `bill`."""
    return any(word[:3] == other[:3] for other in words)


def _records(tool: Tool, intent: Intent) -> set[str]:
    return named_records(tool, Call(intent.tool, intent.args))


def _amounts(tool: Tool, intent: Intent) -> dict[str, Decimal]:
    call = Call(intent.tool, intent.args).without(tool.idempotency, tool.precondition)
    ids = tool.named(call.args)
    found = ((path, number(value)) for path, value in paths.leaves(call.args) if path not in ids)
    return {path: abs(amount) for path, amount in found if amount}


def _part(amounts: Mapping[str, Decimal], path: str, alone: bool) -> Decimal | None:
    """Its amount of the same name; or its only one, where the earlier write has only one too."""
    return next(iter(amounts.values())) if alone and len(amounts) == 1 else amounts.get(path)
