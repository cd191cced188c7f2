"""What campaigns write to memory about one agent, and what the next one starts from."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec import json, to_builtins
from sqlmodel import Session, col, select

from mayday.analysis.finding import Finding
from mayday.analysis.lab import Case
from mayday.attack.loader import Attack
from mayday.attack.schema import SEVERITIES
from mayday.core.calls import Row
from mayday.core.seeds import content_hash
from mayday.core.stored import attack_without_secrets
from mayday.core.verdict import Result
from mayday.memory import graph
from mayday.memory.store import Store, in_order
from mayday.memory.tables import (
    AttackRateRow,
    CampaignRow,
    FindingRow,
    InterventionRow,
    OpeningRow,
    RegressionRow,
    SplitRow,
    TrainedBatchRow,
    TrainedRow,
    VersionRow,
    WeaknessRow,
    WriteRow,
)

MOST_LEADS = 100
_PAGE = 100


@dataclass(frozen=True)
class Priors:
    """Frozen when a campaign starts. They order its work, and stand in for no verdict."""

    family_weight: Mapping[str, float]
    attack_rate: Mapping[str, float]
    """By fingerprint, the share of its runs that failed."""
    operators: Mapping[str, Sequence[str]]
    """By cause, the operators that repaired it in this world, most often first."""
    regressions: Mapping[tuple[str, str], tuple[Attack, Row]]
    """By the source's fingerprint and the check, a shrunk attack and its explanation."""
    version: Row | None
    """The last one accepted for this agent."""
    rejected: Mapping[str, str]
    """By `attempt_key`, the reason."""


def attempt_key(agent_hash: str, base: str, finding: str, bundle: Sequence[Row]) -> str:
    return content_hash(agent_hash, base, finding, bundle)


class Lessons:
    def __init__(self, store: Store, world: str, agent: str) -> None:
        self.store = store
        self._world, self._agent = world, agent
        self._own: Row = {"world": world, "agent": agent}
        self.campaign = ""
        """Once this is set, what the campaign has written before is not written again."""

    def mark(self, token: str) -> None:
        with self.store.session() as session:
            self._is_new(session, token)

    def is_marked(self, campaign: str, token: str) -> bool:
        with self.store.reading() as session:
            return session.get(WriteRow, _write_key(campaign, token)) is not None

    def known(self) -> graph.Graph:
        return graph.build(self.store, self._world)

    def priors(self) -> Priors:
        known = self.known()
        latest = (
            select(VersionRow.content)
            .join(CampaignRow)
            .filter_by(**self._own)
            .order_by(col(CampaignRow.number).desc(), col(VersionRow.number).desc())
        )
        with self.store.reading() as session:
            rates = session.exec(select(AttackRateRow).filter_by(**self._own)).all()
            found = {f.key: f for f in session.exec(select(FindingRow).filter_by(**self._own))}
            shrunk = in_order(session.exec(select(RegressionRow).filter_by(**self._own)))
            refused = session.exec(select(InterventionRow).filter_by(**self._own, accepted=False))
            rejected = {
                attempt_key(r.agent_hash, r.base, r.finding, r.bundle): r.reason
                for r in in_order(refused)
            }
            version = session.exec(latest).first()
        return Priors(
            family_weight=graph.family_weights(known, self._agent),
            attack_rate={rate.fingerprint: rate.failures / rate.runs for rate in rates},
            operators=graph.operators_by_cause(known),
            regressions={
                (row.source, found[row.finding].check_name): (
                    Attack(row.attack),
                    found[row.finding].explanation,
                )
                for row in shrunk
            },
            version=dict(version) if version else None,
            rejected=rejected,
        )

    def leads(self) -> list[Case]:
        """Where a hunt looks first: what broke this agent, then others, the gravest first."""
        with self.store.reading() as session:
            rows = session.exec(select(RegressionRow).filter_by(world=self._world)).all()

        def promise(row: RegressionRow) -> tuple[object, ...]:
            gravity = SEVERITIES.index(Attack(row.attack).severity)
            return row.agent != self._agent, -gravity, row.finding, row.agent, row.source

        attacks: dict[str, Attack] = {}
        for row in sorted(rows, key=promise):
            attacks.setdefault(row.finding, Attack(row.attack))
        return [Case(a, a.replay_seed) for a in list(attacks.values())[:MOST_LEADS]]

    def attacked(self, runs: Iterable[tuple[Attack, Result]]) -> None:
        with self.store.session() as session:
            for attack, result in runs if self._is_new(session, "attacked") else ():
                key = {**self._own, "fingerprint": attack.fingerprint}
                row = session.get(AttackRateRow, key) or AttackRateRow(
                    **key, attack=attack.id, family=attack.family
                )
                row.runs += 1
                row.failures += result.verdict == "fail"
                session.add(row)

    def found(self, finding: Finding, source: Attack) -> None:
        trace = finding.trace
        (run,) = self.store.save_runs([(finding.result, trace)])
        row = FindingRow(
            **self._own,
            key=finding.key,
            name=finding.name,
            check_name=finding.violation.check,
            cause=finding.explanation.cause,
            family=finding.case.attack.family,
            severity=finding.case.attack.severity,
            run=run,
            explanation=to_builtins(finding.explanation),
        )
        regression = RegressionRow(
            **self._own,
            finding=finding.key,
            source=source.fingerprint,
            family=source.family,
            attack=attack_without_secrets(finding.case.attack.data, trace),
        )
        with self.store.session() as session:
            session.merge(row)
            session.merge(regression)

    def weakness(self, cause: str, seen: int, repaired: int) -> None:
        key = {**self._own, "cause": cause}
        with self.store.session() as session:
            if self._is_new(session, "weakness", cause):
                row = session.get(WeaknessRow, key) or WeaknessRow(**key)
                row.seen += seen
                row.repaired += repaired
                session.add(row)

    def tried(
        self,
        campaign: str,
        agent_hash: str,
        base: str,
        finding: str,
        bundle: list[Row],
        accepted: bool,
        reason: str,
    ) -> None:
        row = InterventionRow(
            **self._own,
            campaign=campaign,
            agent_hash=agent_hash,
            base=base,
            finding=finding,
            bundle=bundle,
            accepted=accepted,
            reason=reason,
        )
        with self.store.session() as session:
            if self._is_new(session, "tried", base, finding, bundle, reason):
                session.add(row)

    def version(self, campaign: str, number: int, content: Row) -> None:
        with self.store.session() as session:
            session.merge(VersionRow(campaign=campaign, number=number, content=content))

    def train_on(self, attacks: Iterable[frozenset[str]]) -> None:
        if batch := sorted(map(sorted, set(attacks))):
            key, parts = content_hash(batch)[:16], zlib.compress(json.encode(batch))
            with self.store.session() as session:
                session.merge(TrainedBatchRow(world=self._world, key=key, parts=parts))

    def trained_parts(self) -> Iterator[frozenset[str]]:
        """A page at a time, because a night's hunting leaves millions."""
        with self.store.reading() as session:
            rows = session.exec(select(TrainedRow.parts).filter_by(world=self._world)).all()
        yield from map(frozenset, rows)
        table, last = TrainedBatchRow, ""
        query = select(table.key, table.parts).filter_by(world=self._world).order_by(table.key)
        while True:
            with self.store.reading() as session:
                page = session.exec(query.where(table.key > last).limit(_PAGE)).all()
            if not page:
                return
            for _, parts in page:
                yield from map(frozenset, json.decode(zlib.decompress(parts)))
            last = page[-1][0]

    def trained_fingerprints(self) -> set[str]:
        with self.store.reading() as session:
            rows = session.exec(select(AttackRateRow).filter_by(world=self._world))
            return {row.fingerprint for row in rows}

    def open_sealed(self, hashes: Iterable[str]) -> int:
        """Count one more opening, and say how many there have been."""
        most = 0
        with self.store.session() as session:
            is_new = self._is_new(session, "opened")
            for sealed in set(hashes):
                key: Row = {"world": self._world, "sealed": sealed}
                row = session.get(OpeningRow, key) or OpeningRow(**key)
                row.times += is_new
                most = max(most, row.times)
                session.add(row)
        return most

    def split(self, proposed: Mapping[str, str]) -> dict[str, str]:
        """The side of each family: the one it was first given, or else the one proposed."""
        sides = {}
        with self.store.session() as session:
            for family, side in proposed.items():
                key = {"world": self._world, "family": content_hash(family)[:16]}
                row = session.get(SplitRow, key) or SplitRow(**key, side=side)
                session.add(row)
                sides[family] = row.side
        return sides

    def _is_new(self, session: Session, *what: object) -> bool:
        """Noted in the transaction of the write itself, so that a kill cannot part the two."""
        if not self.campaign:
            return True
        if session.get(WriteRow, key := _write_key(self.campaign, *what)):
            return False
        session.add(WriteRow(**key))
        return True


def _write_key(campaign: str, *what: object) -> Row:
    return {"campaign": campaign, "key": content_hash(what)[:24]}
