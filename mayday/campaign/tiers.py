"""How new an attack is to a memory, judged by its parts."""

from collections.abc import Collection

TIERS = ("seen", "new_combination", "new_family")


def tier(parts: frozenset[str], trained: Collection[frozenset[str]], clean: frozenset[str]) -> str:
    """`clean` are the parts of clean work, which stands beside every attack trained on."""
    own = parts - clean
    if not own or any(own <= together for together in trained):
        return "seen"
    return "new_combination" if own <= frozenset().union(*trained) else "new_family"
