"""Makes a campaign a function of its journal, so that to resume it is to run it again.

A campaign learns of the outside in three ways: the outcomes of runs, the answers of models, and
the clock. Each is written down here before the campaign acts on it.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from mayday.campaign.events import GateAsked
from mayday.campaign.resume.journal import Damaged, Entry, Journal
from mayday.core.seeds import content_hash
from mayday.core.spend import Spend
from mayday.core.stock import Stock, slimmed
from mayday.core.stock import whole as whole_trace
from mayday.core.stored import trace_without_secrets
from mayday.core.trace import RunSpec
from mayday.core.verdict import Result
from mayday.evaluator.evaluate import NO_FAULT_FIRED
from mayday.llm.meter import Owed
from mayday.memory.store import Store
from mayday.runner.pool import Make, Pool
from mayday.runner.switchboard import Measured, Recorded, Recordings
from mayday.runner.wire import Keep, Outcome

_RECENT_ANSWERS = 2_000


class JournalPosition(Struct):
    """How far the campaign had come when it last wrote."""

    position: int = 0
    """Batches of runs and looks at the clock, counted together."""
    seconds: float = 0
    turned: dict[str, int] = {}
    measured: Measured = Measured()
    folded_unobserved: int = 0
    """Free runs are counted as they are replayed, so that one lost in a kill counts once."""


class JournalReplay:
    def __init__(self, journal: Journal, pool: Pool, store: Store, paid: bool) -> None:
        """If the agent's runs are `paid` for, the store gets the trace of each."""
        self.position = 0
        self.met_secrets = False
        """Whether a trace held one, so that what was learned from it may not be written down."""
        self._journal, self._pool, self._store, self._paid = journal, pool, store, paid
        self._before = journal.get("notes", "standing", JournalPosition) or JournalPosition()
        self._turned = dict(self._before.turned)
        self._gate: list[str] = journal.get("notes", "gate", list[str]) or []
        self._folded_unobserved = 0
        self._owed: Spend | None = None
        self._stocks_written: set[str] = set()
        self._began = time.monotonic()

    @property
    def seconds(self) -> float:
        """Those in which the campaign was running."""
        return self._before.seconds + time.monotonic() - self._began

    @property
    def is_catching_up(self) -> bool:
        return self.position < self._before.position

    @property
    def gate_queries(self) -> int:
        return len(self._gate)

    @contextmanager
    def attached(self) -> Iterator[None]:
        pool, board, journal = self._pool, self._pool.models, self._journal
        if (owed := journal.get("notes", "owed", Spend)) is not None:
            if not self._paid:
                owed = replace(owed, unobserved_runs=self._before.folded_unobserved)
            board.meter.spent, board.measured = owed, self._before.measured
        self._folded_unobserved = board.meter.spent.unobserved_runs
        self._write([("notes", "owed", board.meter.spent)])
        with (
            pool.cached_by(self),
            pool.events.on(GateAsked, self._count_query),
            board.recording_in(_JournalRecordings(journal)),
            board.meter.events.on(Owed, self._owe),
        ):
            yield

    def turned(self, name: str, condition: Callable[[], bool]) -> bool:
        """False until the condition first holds, and in a replay until where it first held."""
        self.position += 1
        if name not in self._turned and self.position > self._before.position and condition():
            self._turned[name] = self.position
            self._write([])
        return name in self._turned and self._turned[name] <= self.position

    def fold(self, checkpoint: bytes) -> None:
        """The checkpoint takes the place of every run so far."""
        self._folded_unobserved = self._pool.models.meter.spent.unobserved_runs
        self._write([("state", "checkpoint", checkpoint)], emptying=["runs"])
        self._stocks_written.clear()

    def outcomes(
        self, specs: Sequence[RunSpec], keep: Keep, hidden: bool, make: Make
    ) -> list[Outcome]:
        if not specs:
            return []
        self.position += 1
        board = self._pool.models
        keys = [f"{self.position} {n} {content_hash(s, keep)[:16]}" for n, s in enumerate(specs)]
        known = self._recalled(keys)
        self._pool.runs += self._pool.counted([specs[place] for place in known])
        if board.is_own and not self._paid:
            acted = sum(board.covers(specs[n]) and o.result.calls > 0 for n, o in known.items())
            board.meter.add(Spend(unobserved_runs=acted, usd=None if acted else 0.0))
        places = [place for place in range(len(specs)) if place not in known]
        paid = self._paid and not hidden and any(map(board.covers, specs))

        def write(ended: list[tuple[int, Outcome]]) -> None:
            if paid:
                self._store.save_runs((o.result, o.trace) for _, o in ended if o.trace)
            kept = ((keys[places[n]], self._storable(o, keep, hidden)) for n, o in ended)
            self._write([e for key, one in kept if one for e in self._entries(key, one)])

        def whole(ended: list[tuple[int, Outcome]]) -> None:
            write([(n, outcome) for n, outcome in ended if not outcome.result.cut_off])

        made = make([specs[place] for place in places], "all" if paid else keep, whole)
        # What stops the campaign may be mended before it is resumed. A passing outage stands.
        if not board.stop and (cut := [(n, o) for n, o in enumerate(made) if o.result.cut_off]):
            write(cut)
        known.update(zip(places, made, strict=True))
        return [known[place] for place in range(len(specs))]

    def _count_query(self, asked: GateAsked) -> None:
        if asked.question not in self._gate:
            self._gate.append(asked.question)
            self._journal.note({"gate": self._gate})

    def _owe(self, told: Owed) -> None:
        owed = told.spend if self._paid else replace(told.spend, unobserved_runs=0)
        if owed != self._owed:
            self._journal.note({"owed": owed})
            self._owed = owed

    def _recalled(self, keys: Sequence[str]) -> dict[int, Outcome]:
        if self.position > self._before.position:
            return {}
        found = (self._journal.get("runs", key, Outcome) for key in keys)
        known = {place: self._with_stocks(one) for place, one in enumerate(found) if one}
        self.met_secrets |= any(o.trace and o.trace.scrubbed for o in known.values())
        return known

    def _entries(self, key: str, outcome: Outcome) -> Iterator[Entry]:
        slim, stocks = slimmed(outcome.trace) if outcome.trace else (None, ())
        for stock in stocks:
            if stock.id not in self._stocks_written:
                self._stocks_written.add(stock.id)
                yield "runs", stock.id, stock.packed
        yield "runs", key, replace(outcome, trace=slim)

    def _with_stocks(self, outcome: Outcome) -> Outcome:
        def stock(id_: str) -> Stock:
            if (packed := self._journal.get("runs", id_, bytes)) is None:
                raise Damaged(f"the journal {self._journal.path} is damaged: a table is missing")
            return Stock.unpacked(id_, packed)

        return replace(outcome, trace=outcome.trace and whole_trace(outcome.trace, stock))

    def _storable(self, outcome: Outcome, keep: Keep, hidden: bool) -> Outcome | None:
        if hidden:
            return Outcome(_withheld(outcome.result))
        if keep == "none" or outcome.trace is None:
            return Outcome(outcome.result)
        trace = trace_without_secrets(outcome.trace)
        self.met_secrets |= trace.scrubbed
        # Less would be learned from the scrubbed trace, so a run that is free is made again.
        return None if trace.scrubbed and not self._paid else Outcome(outcome.result, trace)

    def _write(self, entries: list[Entry], emptying: Sequence[str] = ()) -> None:
        position = max(self.position, self._before.position)
        measured = self._pool.models.measured
        now = JournalPosition(
            position, self.seconds, self._turned, measured, self._folded_unobserved
        )
        self._journal.put([*entries, ("notes", "standing", now)], emptying)


class _JournalRecordings(Recordings):
    """The latest as the model gave them, and the rest from the journal, which has no secrets."""

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self._journal = journal

    def get(self, key: str) -> Recorded | None:
        return self._held.get(key) or self._journal.get("answers", key, Recorded)

    def keep(self, key: str, given: Recorded, scrubbed: Recorded) -> None:
        self._held[key] = given
        if len(self._held) > 2 * _RECENT_ANSWERS:
            self._held = dict(list(self._held.items())[-_RECENT_ANSWERS:])
        self._journal.put([("answers", key, scrubbed)])


def _withheld(result: Result) -> Result:
    """A run of the holdout, with all that is counted and nothing that tells what it was."""
    subjects = list(dict.fromkeys(violation.subject for violation in result.violations))
    violations = tuple(
        replace(v, subject=str(subjects.index(v.subject)), message="", check="", rows=(), steps=())
        for v in result.violations
    )
    doubts = tuple(doubt if doubt == NO_FAULT_FIRED else "" for doubt in result.doubts)
    return replace(result, violations=violations, doubts=doubts, unfired=(), averted=())
