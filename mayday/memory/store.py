"""A home's store: its database, and the runs and campaigns in it."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Self, TypeVar

from msgspec import DecodeError, convert, json, to_builtins
from msgspec.structs import asdict
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm.attributes import instance_state
from sqlmodel import Session, col, func, select, text

from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.formats import refuse_newer
from mayday.core.stock import Stock, whole
from mayday.core.stored import ID_SIZE, Packed, packed
from mayday.core.stored import run_id as run_id
from mayday.core.trace import TRACE_FORMAT, Trace
from mayday.core.verdict import Result
from mayday.memory.address import Address, chosen
from mayday.memory.database import Database, Sqlite
from mayday.memory.tables import CampaignRow, RunRow, StockRow, Stored

DATABASE = "memory.db"
_MARK = "database"
"""In the folder of a campaign that a server's database holds, that database's identity."""
_Row = TypeVar("_Row", bound=Stored)


def in_order(rows: Iterable[_Row]) -> list[_Row]:
    """By primary key. Databases differ in the order of their rows, and in how they sort text."""
    return sorted(rows, key=lambda row: instance_state(row).identity or ())


class StoreError(InputError):
    """The database cannot be used now. What it held before this transaction is kept."""


class Store:
    """Its tables are in the home, or in the database that `address.using` has named."""

    def __init__(self, home: Path, create: bool = True) -> None:
        self.home = home
        server = chosen.get()
        self._database = _postgres(server) if server else Sqlite(home / DATABASE)
        self.place = self._database.place
        self.name = self.place if server else str(home)
        with ExitStack() as on_failure, self._readable_errors():
            on_failure.callback(self._database.close)
            if create:
                home.mkdir(parents=True, exist_ok=True)
            is_there = create or server or (home / DATABASE).is_file()
            if not (is_there and self._database.open(create)):
                advice = "start with `mayday run` or `mayday improve`"
                raise InputError(f"nothing is stored in {self.name} yet; {advice}")
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction. No other writes meanwhile, in any process."""
        writer = self._database.writer
        with self._readable_errors(), Session(writer, expire_on_commit=False) as session:
            yield session
            session.commit()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One transaction that only reads, and so need not wait for its turn."""
        with self._readable_errors(), Session(self._database.reader) as session:
            yield session

    def save_runs(self, runs: Iterable[tuple[Result, Trace]]) -> list[str]:
        return self.save_packed([(result, packed(result, trace)) for result, trace in runs])

    def save_packed(self, runs: Sequence[tuple[Result, Packed]]) -> list[str]:
        """A run takes the place of one with its id."""
        rows = {
            run.id: {**asdict(run), "verdict": result.verdict, "result": to_builtins(result)}
            for result, run in runs
        }
        stocks = {id_: data for row in rows.values() for id_, data in row.pop("stocks").items()}
        if rows:
            dialect = import_module(f"sqlalchemy.dialects.{self._database.writer.dialect.name}")
            adding = dialect.insert(RunRow)
            saving = adding.on_conflict_do_update(index_elements=["id"], set_=dict(adding.excluded))
            with self.session() as session:
                session.connection().execute(saving, list(rows.values()))
                if stocks:
                    held = select(StockRow.id).where(col(StockRow.id).in_(stocks))
                    new = stocks.keys() - set(session.exec(held))
                    session.add_all(StockRow(id=id_, content=stocks[id_]) for id_ in sorted(new))
        return [run.id for _, run in runs]

    def load_run(self, prefix: str) -> tuple[str, Result, Trace]:
        id_, given = col(RunRow.id), prefix.lower()
        starts = id_ == given if len(given) >= ID_SIZE else id_.startswith(given, autoescape=True)
        with self.reading() as session:
            rows = session.exec(select(RunRow).where(starts).limit(2)).all()
        if len(rows) != 1:
            how = "more than one run begins" if rows else "no run begins"
            raise InputError(
                f"{how} with {prefix[:40]!r} in {self.name}; `mayday run` prints the ids"
            )
        try:
            stored = json.decode(zlib.decompress(rows[0].trace))
            refuse_newer(stored, TRACE_FORMAT, f"run {rows[0].id} in {self.place}")
            trace = whole(convert(stored, Trace), self._stock)
            return rows[0].id, convert(rows[0].result, Result), trace
        except (zlib.error, DecodeError) as error:
            raise InputError(f"the record of run {rows[0].id} is damaged: {error}") from None

    def runs_of(self, world: str, agent: str, most: int) -> list[tuple[str, str, str]]:
        """The id, attack and verdict of each. The newest come first, if this is SQLite."""
        is_sqlite = isinstance(self._database, Sqlite)
        query = select(RunRow.id, RunRow.attack, RunRow.verdict)
        query = query.where(RunRow.world == world, RunRow.agent == agent).limit(most)
        with self.reading() as session:
            rows = session.exec(query.order_by(text("rowid DESC" if is_sqlite else "attack")))
            return [(id_, attack, verdict) for id_, attack, verdict in rows]

    def _stock(self, id_: str) -> Stock:
        """With rows of its own, since a check may change those of its trace."""
        with self.reading() as session:
            row = session.get(StockRow, id_)
            stock = Stock(id_, row.content) if row else None
        if not (stock and stock.is_sound()):
            raise DecodeError("a table that it starts from is missing, or has been changed")
        return stock

    def begin_campaign(self, world: str, agent: str) -> str:
        """Its id is new to the database, and to the home, which may have served another."""
        with self.session() as session:
            last = session.exec(select(func.max(CampaignRow.number))).one() or 0
            number = next(n for n in count(last + 1) if self._is_free(f"c{n}"))
            row = CampaignRow(number=number, id=f"c{number}", world=world, agent=agent)
            session.add(row)
            if self._database.identity:
                document.save(self.folder(row.id) / _MARK, self._database.identity)
        return row.id

    def folder(self, campaign: str) -> Path:
        return self.home / "campaigns" / campaign

    def elsewhere(self, campaign: str) -> str:
        """What to say if this home's folder for the campaign is missing, or is another's."""
        with self._readable_errors():
            mark = self.folder(campaign) / _MARK
            if (mark.read_text() if mark.is_file() else "") == self._database.identity:
                return ""
        return (
            f"the files of campaign {campaign} are not in {self.home}; "
            "pass the --home that it ran with, or a copy of that"
        )

    def _is_free(self, campaign: str) -> bool:
        return not any(self.folder(campaign).glob("*"))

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
        with self.reading() as session:
            row = session.exec(query.order_by(col(CampaignRow.number).desc()).limit(1)).first()
        if row is None or row.report is None:
            which = f"campaign {campaign[:40]!r}" if campaign else "campaign"
            raise InputError(f"no {which} has ended in {self.name}; run `mayday improve`")
        return row.report

    @contextmanager
    def _readable_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            cause = self._database.explain(error.orig)
            raise StoreError(f"cannot use the memory in {self.place}: {cause}") from None
        except OSError as error:
            raise StoreError(f"cannot use {self.home} as the home: {error.strerror}") from None


def _postgres(address: Address) -> Database:
    try:
        from mayday.memory.postgres import Postgres
    except ImportError:
        raise InputError("--db needs an extra: pip install 'mayday-recon[postgres]'") from None
    return Postgres(address)
