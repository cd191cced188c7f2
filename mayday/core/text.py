"""How references and names are compared."""

import re
import unicodedata
from functools import lru_cache

_LEGAL_SUFFIXES = frozenset(
    {"inc", "llc", "ltd", "gmbh", "bv", "sa", "co", "corp", "plc"}
    | {"limited", "corporation", "company"}
)
_WORD = re.compile(r"[^\W_]+")


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=8192)
def fold_reference(text: str) -> str:
    """Without case, spacing or punctuation."""
    return "".join(_words(text))


@lru_cache(maxsize=8192)
def fold_name(text: str) -> str:
    """Likewise, and without legal suffixes at the end, dotted (B.V.) or not."""
    words = _words(text)
    while size := _suffix_size(words):
        del words[-size:]
    return "".join(words)


def _suffix_size(words: list[str]) -> int:
    """How many of the last words spell a suffix. A name is never all suffix."""
    for size in range(1, min(len(words), 5)):
        tail = words[-size:]
        if "".join(tail) in _LEGAL_SUFFIXES and (size == 1 or all(len(w) == 1 for w in tail)):
            return size
    return 0
