"""The tables of reliability memory. A change here needs a migration in memory/migrations/."""

from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Stored(SQLModel, registry=registry()):
    pass


class CampaignRow(Stored, table=True):
    __tablename__ = "campaigns"
    number: int | None = Field(default=None, primary_key=True)
    id: str = Field(unique=True)
    world: str
    agent: str
    report: dict[str, Any] | None = Field(default=None, sa_type=JSON(none_as_null=True))
    """None until the campaign has ended."""


class InterimRow(Stored, table=True):
    __tablename__ = "interim_reports"
    campaign: str = Field(primary_key=True, foreign_key="campaigns.id")
    content: dict[str, Any] = Field(sa_type=JSON)


class WriteRow(Stored, table=True):
    """Something that a campaign has added to a count, and must not add again when resumed."""

    __tablename__ = "campaign_writes"
    campaign: str = Field(primary_key=True)
    key: str = Field(primary_key=True)


class RunRow(Stored, table=True):
    __tablename__ = "runs"
    id: str = Field(primary_key=True)
    world: str
    agent: str
    attack: str
    verdict: str
    result: dict[str, Any] = Field(sa_type=JSON)
    trace: bytes
    """JSON, compressed with zlib."""


class StockRow(Stored, table=True):
    """A large table that runs start from."""

    __tablename__ = "stocks"
    id: str = Field(primary_key=True)
    content: bytes
    """JSON, compressed with zlib."""


class FindingRow(Stored, table=True):
    __tablename__ = "findings"
    world: str = Field(primary_key=True)
    agent: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    name: str
    check_name: str
    cause: str
    family: str
    severity: str
    run: str = Field(foreign_key="runs.id")
    explanation: dict[str, Any] = Field(sa_type=JSON)


class RegressionRow(Stored, table=True):
    """A finding's shrunk attack, for each attack that led to it."""

    __tablename__ = "regressions"
    world: str = Field(primary_key=True)
    agent: str = Field(primary_key=True)
    finding: str = Field(primary_key=True)
    source: str = Field(primary_key=True)
    """The fingerprint of the attack that it was shrunk from."""
    family: str
    attack: dict[str, Any] = Field(sa_type=JSON)


class WeaknessRow(Stored, table=True):
    __tablename__ = "weaknesses"
    world: str = Field(primary_key=True)
    agent: str = Field(primary_key=True)
    cause: str = Field(primary_key=True)
    seen: int = 0
    repaired: int = 0
    """Both count findings, once in each campaign that met them."""


class AttackRateRow(Stored, table=True):
    """How often an attack broke the agent as each campaign found it."""

    __tablename__ = "attack_rates"
    world: str = Field(primary_key=True)
    agent: str = Field(primary_key=True)
    fingerprint: str = Field(primary_key=True)
    attack: str
    family: str
    runs: int = 0
    failures: int = 0


class InterventionRow(Stored, table=True):
    __tablename__ = "interventions"
    number: int | None = Field(default=None, primary_key=True)
    campaign: str = Field(foreign_key="campaigns.id")
    world: str
    agent: str
    agent_hash: str
    base: str
    """The hash of the version that it was tried on."""
    finding: str
    accepted: bool
    reason: str
    bundle: list[Any] = Field(sa_type=JSON)


class VersionRow(Stored, table=True):
    __tablename__ = "versions"
    campaign: str = Field(primary_key=True, foreign_key="campaigns.id")
    number: int = Field(primary_key=True)
    content: dict[str, Any] = Field(sa_type=JSON)


class TrainedRow(Stored, table=True):
    """Parts that some attack trained on had together, as format 0001 kept them. Only read."""

    __tablename__ = "trained_parts"
    world: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    parts: list[str] = Field(sa_type=JSON)


class TrainedBatchRow(Stored, table=True):
    """For each of some attacks trained on, its parts. Tiers are computed from these."""

    __tablename__ = "trained_batches"
    world: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    parts: bytes
    """JSON, compressed with zlib: nearly every hunted run has a set of its own."""


class OpeningRow(Stored, table=True):
    __tablename__ = "sealed_openings"
    world: str = Field(primary_key=True)
    sealed: str = Field(primary_key=True)
    """A hash of one sealed attack, so that editing its neighbours does not reset the count."""
    times: int = 0


class EnvelopeRow(Stored, table=True):
    __tablename__ = "sealed_envelopes"
    campaign: str = Field(primary_key=True, foreign_key="campaigns.id")
    content: dict[str, Any] = Field(sa_type=JSON)
    revealed: list[str] = Field(sa_type=JSON)


class SplitRow(Stored, table=True):
    """In a world with no holdout of its own, which side a family was put on."""

    __tablename__ = "splits"
    world: str = Field(primary_key=True)
    family: str = Field(primary_key=True)
    """A hash of its name."""
    side: str
