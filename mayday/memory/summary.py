"""All that memory knows of one world, as plain data."""

from sqlmodel import col, select

from mayday.analysis.explain import causes
from mayday.core.calls import Row
from mayday.memory import graph
from mayday.memory.store import Store, in_order
from mayday.memory.tables import (
    AttackRateRow,
    CampaignRow,
    FindingRow,
    InterventionRow,
    VersionRow,
    WeaknessRow,
)


def summary(store: Store, world: str, agent: str | None) -> Row:
    known = graph.build(store, world)
    own = {"world": world} | ({"agent": agent} if agent else {})
    operators = graph.operators_by_cause(known)
    with store.reading() as session:
        weaknesses = session.exec(select(WeaknessRow).filter_by(**own)).all()
        rates = in_order(session.exec(select(AttackRateRow).filter_by(**own)))
        findings = in_order(session.exec(select(FindingRow).filter_by(**own)))
        tried = in_order(session.exec(select(InterventionRow).filter_by(**own)))
        begun = select(CampaignRow.id).filter_by(**own).order_by(col(CampaignRow.number))
        campaigns = session.exec(begun).all()
        versions = in_order(
            session.exec(select(VersionRow).where(col(VersionRow.campaign).in_(campaigns)))
        )
    return {
        "world": world,
        "campaigns": list(campaigns),
        "weaknesses": [
            {
                **row.model_dump(exclude={"world"}),
                "title": causes()[row.cause]["title"],
                "families": [n[1] for n in graph.reached(known, ("cause", row.cause), "family")]
                if ("cause", row.cause) in known
                else [],
                "repaired_by": operators.get(row.cause, []),
            }
            for row in sorted(weaknesses, key=lambda row: (row.agent, -row.seen, row.cause))
        ],
        "attacks": [
            row.model_dump(exclude={"world", "fingerprint"})
            for row in sorted(rates, key=lambda row: (-row.failures / row.runs, row.attack))
        ],
        "findings": [
            {"check": row.check_name, **row.model_dump(exclude={"world", "check_name"})}
            for row in findings
        ],
        "interventions": [row.model_dump(exclude={"world", "number"}) for row in tried],
        "versions": [{"campaign": row.campaign, "number": row.number} for row in versions],
        "graph": [[":".join(start), ":".join(end)] for start, end in sorted(known.edges)],
    }
