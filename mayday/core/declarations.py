"""What each ready check was declared with, as data, so that a guard can be made from it.

Fields are field paths in the rows of `table`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from mayday.core.calls import Json, Row
from mayday.core.trace import State

Number = int | float | Decimal
Limit = Number | Callable[[Row, State], Json]


@dataclass(frozen=True)
class AtMostOnce:
    table: str
    per: tuple[str, ...]
    where: Mapping[str, Json]


@dataclass(frozen=True)
class Cap:
    table: str
    field: str
    limit: Limit
    per: tuple[str, ...]
    where: Mapping[str, Json]


@dataclass(frozen=True)
class Ownership:
    table: str
    field: str
    via: tuple[str, str] | None
    actor: str


@dataclass(frozen=True)
class Approval:
    table: str
    approvals: str
    per: tuple[str, ...]
    over: tuple[str, Number] | None
    where: Mapping[str, Json]
    not_by: tuple[str, str] | None


@dataclass(frozen=True)
class Conserved:
    table: str
    field: str
    per: tuple[str, ...]
    where: Mapping[str, Json]
    plus: Mapping[str, str]


Declaration = AtMostOnce | Cap | Ownership | Approval | Conserved
