"""The versions that a learned one is set beside."""

from msgspec.structs import replace

from mayday.campaign.paired import is_worse
from mayday.interventions.reads import RetryRead
from mayday.interventions.rules.conditions import NoRival
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Version
from mayday.interventions.writes import RetryWrite, StableKey


def retries_and_keys(world):
    """What a team would write first: every call is retried, and has a key where it takes one."""
    reads = [RetryRead(tools=(t.name,)) for t in world.tools if t.effect == "read"]
    writes = [RetryWrite(tools=(t.name,)) for t in world.tools if t.effect == "write"]
    keys = [StableKey(tools=(t.name,)) for t in world.tools if t.idempotency]
    return Version(world=world.name).adding([*reads, *writes, *keys])


def fewest_conditions(lab, version, regressions):
    """The learned version, less each condition that none of its campaign's regressions needs."""
    full = lab.results(regressions, version)
    cases = list(zip(regressions, full, strict=True))

    def holds_up(candidate):
        for place, (case, old) in enumerate(cases):
            if is_worse(lab.results([case], candidate)[0], old):
                cases.insert(0, cases.pop(place))
                return False
        return True

    def changed(rule, conditions):
        others = [
            one for one in version.atoms() if (one.slot, one.tools) != (rule.slot, rule.tools)
        ]
        kept = [replace(rule, conditions=conditions)] if conditions or rule.hold else []
        return replace(version, interventions=()).adding([*others, *kept])

    for rule in [one for one in version.atoms() if isinstance(one, Require)]:
        kept = rule.conditions
        # Rivals are sought by the other conditions, so that one is tried first.
        for one in sorted(kept, key=lambda one: one == NoRival())[::-1]:
            less = tuple(other for other in kept if other != one)
            if holds_up(changed(rule, less)):
                kept = less
        version = changed(rule, kept)
    return version
