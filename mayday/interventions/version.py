"""A version: interventions laid over an unchanged agent."""

from msgspec import Struct, convert, field

from mayday.core.calls import Row
from mayday.interventions.base import Intervention
from mayday.interventions.lookups import Lookups


class Version(Struct, frozen=True, kw_only=True):
    lookups: Lookups = field(default_factory=dict)
    interventions: tuple[Intervention, ...] = ()


def version_from(data: Row) -> Version:
    return convert(data, Version)
