"""How to see in the books that a write has landed."""

from msgspec import Struct


class Lookup(Struct, frozen=True, kw_only=True, omit_defaults=True):
    read: str


Lookups = dict[str, Lookup]
