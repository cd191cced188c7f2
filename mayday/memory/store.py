"""A home's store: its database, and the runs and campaigns in it."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from msgspec import DecodeError, convert, json, to_builtins
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, col, select

from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.formats import refuse_newer
from mayday.core.seeds import content_hash
from mayday.core.stored import trace_without_secrets
from mayday.core.trace import TRACE_FORMAT, Trace
from mayday.core.verdict import Result
from mayday.memory.database import open_database
from mayday.memory.tables import CampaignRow, RunRow

DATABASE = "memory.db"


def run_id(result: Result, trace: Trace) -> str:
    # A replay has the digest of its run, and must not take that run's place.
    sources = [step.exchange.source for step in trace.steps if step.exchange]
    return content_hash(trace.spec, result.digest, *sources)[:10]


class Store:
    def __init__(self, home: Path, create: bool = True) -> None:
        self.home = home
        self._path = home / DATABASE
        self.place = str(self._path)
        if not create and not self._path.is_file():
            raise InputError(
                f"nothing is stored in {home} yet; start with `mayday run` or `mayday improve`"
            )
        with self._readable_errors():
            home.mkdir(parents=True, exist_ok=True)
            self._engine = open_database(self._path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._engine.dispose()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction."""
        with self._readable_errors(), Session(self._engine, expire_on_commit=False) as session:
            yield session
            session.commit()

    def save_runs(self, runs: Iterable[tuple[Result, Trace]]) -> list[str]:
        rows = [
            RunRow(
                id=run_id(result, trace),
                world=trace.spec.world,
                agent=trace.spec.agent,
                attack=trace.spec.attack["id"],
                verdict=result.verdict,
                result=to_builtins(result),
                trace=zlib.compress(json.encode(trace_without_secrets(trace))),
            )
            for result, trace in runs
        ]
        with self.session() as session:
            for row in rows:
                session.merge(row)
        return [row.id for row in rows]

    def load_run(self, prefix: str) -> tuple[str, Result, Trace]:
        with self.session() as session:
            starts = col(RunRow.id).startswith(prefix, autoescape=True)
            rows = session.exec(select(RunRow).where(starts).limit(2)).all()
        if len(rows) != 1:
            how = "more than one run begins" if rows else "no run begins"
            raise InputError(
                f"{how} with {prefix[:40]!r} in {self.home}; `mayday run` prints the ids"
            )
        try:
            stored = json.decode(zlib.decompress(rows[0].trace))
            refuse_newer(stored, TRACE_FORMAT, f"run {rows[0].id} in {self._path}")
            return rows[0].id, convert(rows[0].result, Result), convert(stored, Trace)
        except (zlib.error, DecodeError) as error:
            raise InputError(f"the record of run {rows[0].id} is damaged: {error}") from None

    def begin_campaign(self, world: str, agent: str) -> str:
        with self.session() as session:
            last = session.exec(select(CampaignRow.number).order_by(col(CampaignRow.number).desc()))
            row = CampaignRow(id=f"c{(last.first() or 0) + 1}", world=world, agent=agent)
            session.add(row)
        return row.id

    def end_campaign(self, campaign: str, report: Row) -> None:
        with self.session() as session:
            session.exec(
                select(CampaignRow).where(CampaignRow.id == campaign)
            ).one().report = report

    def report(self, campaign: str | None) -> Row:
        """Of one campaign, or of the latest that has ended."""
        query = select(CampaignRow).where(col(CampaignRow.report).is_not(None))
        if campaign:
            query = query.where(CampaignRow.id == campaign)
        with self.session() as session:
            row = session.exec(query.order_by(col(CampaignRow.number).desc()).limit(1)).first()
        if row is None or row.report is None:
            which = f"campaign {campaign[:40]!r}" if campaign else "campaign"
            raise InputError(f"no {which} has ended in {self.home}; run `mayday improve`")
        return row.report

    @contextmanager
    def _readable_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise InputError(f"cannot use the memory in {self._path}: {error.orig}") from None
        except OSError as error:
            raise InputError(f"cannot use {self.home} as the home: {error.strerror}") from None
