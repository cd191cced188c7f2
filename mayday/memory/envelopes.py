"""Each campaign's sealed results, kept with no name or trace, and each request to reveal them."""

from collections.abc import Collection
from datetime import UTC, datetime

from sqlmodel import select

from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.memory.store import Store
from mayday.memory.tables import CampaignRow, EnvelopeRow


def keep(store: Store, campaign: str, content: Row) -> None:
    with store.session() as session:
        session.merge(EnvelopeRow(campaign=campaign, content=content, revealed=[]))


def reveals(store: Store, keys: Collection[str]) -> list[str]:
    """When any of these sealed attacks was revealed, in any campaign."""
    with store.reading() as session:
        rows = session.exec(select(EnvelopeRow)).all()
    return sorted(
        time
        for row in rows
        if any(entry["key"] in keys for entry in row.content["entries"])
        for time in row.revealed
    )


def reveal(store: Store, campaign: str) -> Row:
    """The one way to the content. The request is recorded before anything is given."""
    now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    with store.session() as session:
        envelope = session.get(EnvelopeRow, campaign)
        row = session.exec(select(CampaignRow).where(CampaignRow.id == campaign)).one()
        if envelope is None or not envelope.content["entries"] or row.report is None:
            raise InputError(f"campaign {campaign} was scored on no sealed attack")
        envelope.revealed = [*envelope.revealed, now]
        holdout = row.report["holdout"]
        row.report = {**row.report, "holdout": {**holdout, "revealed": [*holdout["revealed"], now]}}
        return envelope.content
