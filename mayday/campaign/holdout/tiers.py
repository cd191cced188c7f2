"""How new an attack is to a memory, judged by its parts."""

from collections.abc import Iterable, Sequence

TIERS = ("seen", "new_combination", "new_family")
Parts = frozenset[str]


def tiers_of(attacks: Sequence[Parts], trained: Iterable[Parts], clean: Parts) -> list[str]:
    """`clean` are the parts of clean work, which stands beside every attack trained on."""
    own = [parts - clean for parts in attacks]
    unseen, ever = set(filter(None, own)), set[str]()
    for together in trained:
        ever |= together
        unseen.difference_update([parts for parts in unseen if parts <= together])
    return [TIERS[0 if parts not in unseen else 1 if parts <= ever else 2] for parts in own]
