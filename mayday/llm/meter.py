"""Counts what is spent, and keeps it within the budget by reserving the worst case first."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mayday.core.events import EngineEvent, Events
from mayday.core.spend import Spend
from mayday.llm.trouble import OverBudget


@dataclass(frozen=True)
class Budget:
    usd: float | None = None
    tokens: int | None = None

    def __bool__(self) -> bool:
        return self.usd is not None or self.tokens is not None

    def holds(self, spend: Spend) -> bool:
        dollars = self.usd is None or (spend.usd is not None and spend.usd <= self.usd)
        return dollars and (self.tokens is None or spend.tokens <= self.tokens)

    def __str__(self) -> str:
        dollars = [f"${self.usd:g}"] if self.usd is not None else []
        return " and ".join(dollars + ([f"{self.tokens:,} tokens"] if self.tokens else []))


@dataclass
class Bill:
    spend: Spend
    """The worst case, until the caller knows better."""


class Owed(EngineEvent, frozen=True):
    """What is spent or reserved. It is told before each call is sent, and after it is settled."""

    spend: Spend


class Meter:
    def __init__(self, budget: Budget, spent: Spend | None = None) -> None:
        """`spent` is what an earlier part of the same job has used."""
        self.budget = budget
        self.spent = spent or Spend()
        self.events = Events()
        self.dearest = Spend()
        """The largest reservation so far."""
        self._kept_back: list[Callable[[], Spend]] = []
        self._held: list[Spend] = []
        self._changed = threading.Condition()

    @contextmanager
    def keeping_back(self, needed: Callable[[], Spend]) -> Iterator[None]:
        """Within the block, so much of the budget must stay for other work."""
        self._kept_back.append(needed)
        try:
            yield
        finally:
            self._kept_back.remove(needed)

    @contextmanager
    def reserved(self, worst: Spend) -> Iterator[Bill]:
        """Waits while it is only other reservations that leave no room."""
        with self._changed:
            while self.budget and not self._has_room(worst):
                if not self._held:
                    raise OverBudget(f"the budget of {self.budget} has no room for the next call")
                self._changed.wait()
            self.events.tell(Owed(self._owed() + worst))
            self._held.append(worst)
            self.dearest = max(self.dearest, worst, key=lambda s: (s.usd or 0, s.tokens))
        bill = Bill(worst)
        try:
            yield bill
        finally:
            with self._changed:
                self._held.remove(worst)
                self._changed.notify_all()
                self.add(bill.spend)

    def add(self, spend: Spend) -> None:
        with self._changed:
            self.spent += spend
            self.events.tell(Owed(self._owed()))

    def _has_room(self, worst: Spend) -> bool:
        kept_back = (needed() for needed in self._kept_back)
        return self.budget.holds(sum(kept_back, self._owed() + worst))

    def _owed(self) -> Spend:
        return sum(self._held, self.spent)
