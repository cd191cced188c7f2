"""The record of a campaign that has not ended, as it last stood."""

from sqlmodel import col, select

from mayday.core.calls import Row
from mayday.memory.store import Store
from mayday.memory.tables import CampaignRow, InterimRow


def keep(store: Store, campaign: str, content: Row) -> None:
    with store.session() as session:
        session.merge(InterimRow(campaign=campaign, content=content))


def forget(store: Store, campaign: str) -> None:
    with store.session() as session:
        if row := session.get(InterimRow, campaign):
            session.delete(row)


def latest(store: Store, campaign: str | None) -> Row:
    """Of one campaign, or of the one that began last: its report, or else its interim record."""
    either = col(CampaignRow.report).is_not(None) | col(InterimRow.campaign).is_not(None)
    query = select(CampaignRow.report, InterimRow.content).outerjoin(InterimRow).where(either)
    if campaign:
        query = query.where(CampaignRow.id == campaign)
    with store.reading() as session:
        found = session.exec(query.order_by(col(CampaignRow.number).desc()).limit(1)).first()
    return dict(found[0] or found[1]) if found else store.report(campaign)
