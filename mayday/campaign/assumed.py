"""Makes each assumption of the last version false in turn, to report what then happens."""

from collections.abc import Iterator

from mayday.analysis.lab import Lab
from mayday.attack.loader import Attack
from mayday.campaign.training import Training
from mayday.core.calls import Row
from mayday.gateway.faults import KINDS
from mayday.interventions.assumptions import Assumption, assumptions
from mayday.interventions.version import Version
from mayday.interventions.writes import WritePlan, plans_of
from mayday.report.records import Assumed

INSTANCES = 3
_BEYOND_SECONDS = 900


def assumed(lab: Lab, training: Training, version: Version, paid: bool) -> list[Assumed]:
    """Nothing is learned from these runs. Where runs cost money, none is made."""
    world = lab.world
    plans = plans_of(version.interventions, version.lookups, version.writes, world.tool)
    told = []
    for one in assumptions(plans):
        faults = list(_breaking(one, plans[one.tool]))
        runnable = all(
            fault["kind"] not in world.unable
            and KINDS[fault["kind"]].unfit(world.tool[fault["tool"]]) is None
            for fault in faults
        )
        attack = Attack({"id": f"{one.about} of {one.tool}", "faults": faults})
        cases = training.fresh(
            attack, "assumed", INSTANCES * (runnable and not paid and bool(faults))
        )
        pairs = zip(lab.results(cases, None), lab.results(cases, version), strict=True)
        met = [(bare, guarded) for bare, guarded in pairs if len(guarded.unfired) < len(faults)]
        told.append(
            Assumed(
                text=one.text,
                risk=one.risk,
                runs=len(met),
                harmed=(sum(b.harmed for b, _ in met), sum(g.harmed for _, g in met)),
                failed=(
                    sum(bool(b.violations) for b, _ in met),
                    sum(bool(g.violations) for _, g in met),
                ),
            )
        )
    return told


def _breaking(one: Assumption, plan: WritePlan) -> Iterator[Row]:
    tool, on = plan.tool, {"tool": one.tool}
    lost_reply = {"kind": "timeout_after_commit", **on}
    beyond = int((tool.late_write or 0) + (tool.read_lag or 0)) + _BEYOND_SECONDS
    if one.about == "key honoured":
        yield from ({"kind": "idempotency_ignored", "times": "always", **on}, lost_reply)
    elif one.about == "key kept":
        yield from ({"kind": "key_expiry", "seconds": 1, **on}, lost_reply)
    elif one.about == "late write":
        yield {"kind": "very_late_commit", "seconds": beyond, **on}
    elif one.about == "read lag" and plan.lookup:
        lagging = {"kind": "lagging_read", "seconds": beyond, "times": "always"}
        yield from ({**lagging, "tool": plan.lookup.read}, lost_reply)
    elif one.about == "success":
        yield {"kind": "silent_drop", **on}
