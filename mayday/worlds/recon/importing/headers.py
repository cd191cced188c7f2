"""The words of headers, statuses and summary rows, in the languages that we know."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from mayday.core import document
from mayday.core.calls import Row
from mayday.worlds.recon.importing.amounts import currency_named

MONEY = ("amount", "debit", "credit", "in", "out")
ROLES = (
    *("date", *MONEY, "fee", "direction", "balance", "currency", "account"),
    *("counterparty", "payer", "payee", "reference", "memo", "status", "id"),
)
PARTIES = ("counterparty", "payer", "payee")
_UNIT = re.compile(r"(?:[ _]in)?[ _]([a-z]{3}|euros?)$", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[].*?[)\]]")
_AROUND_NAMES = ("name", "filler")
_SHORTEST_END = 6
_BARE_NAME_RANK = 200
"""A column that is only called "Name" may hold the holder's, so any other name goes before it."""


def folded(text: str) -> str:
    """Lower case words, with no accents or punctuation."""
    bare = text.casefold()
    if not bare.isascii():
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", bare))
    return " ".join(re.findall(r"[^\W_]+", bare))


@cache
def _sections() -> Row:
    sections: Row = document.read(Path(__file__).with_name("words.yaml")).data
    return sections


@cache
def _words(section: str) -> dict[str, tuple[str, int]]:
    """From a phrase, without its spaces, to what it means and its rank among those that do."""
    return {
        folded(phrase).replace(" ", ""): (meaning, rank)
        for meaning, phrases in _sections()[section].items()
        for rank, phrase in enumerate(phrases.split(","))
    }


@lru_cache(maxsize=4096)
def role_of(header: str) -> tuple[str, int]:
    """What a column holds, if its name tells, and how well the name says so: lower is better."""
    bare = _BRACKETED.sub("", unicodedata.normalize("NFKC", header[:200])).strip()
    unit = _UNIT.search(bare)
    without_unit = bare[: unit.start()] if unit and _is_unit(unit[1].upper()) else bare
    for spelling in (header[:200], bare, without_unit, bare.rstrip("0123456789")):
        if found := _words("columns").get(folded(spelling).replace(" ", "")):
            rank = _BARE_NAME_RANK if is_bare_name(spelling) else 2 * found[1]
            return found[0], rank + (spelling != header)
    return _party_in(bare)


def _is_unit(word: str) -> bool:
    return word in ("UTC", "EURO", "EUROS") or bool(currency_named(word))


def _party_in(header: str) -> tuple[str, int]:
    """For names that are put together, as "Name of the payee" and "Recipient / Sender" are."""
    roles = set()
    for part in header.split("/"):
        words = [w for w in folded(part).split() if meaning("in a header", w) not in _AROUND_NAMES]
        roles.add(meaning("columns", "".join(words)))
    if not roles <= set(PARTIES):
        return "", 0
    return roles.pop() if len(roles) == 1 else "counterparty", _BARE_NAME_RANK - 1


def is_bare_name(header: str) -> bool:
    return meaning("in a header", header) == "name"


@lru_cache(maxsize=4096)
def meaning(section: str, text: str) -> str:
    """What a whole cell says, by one section of the words."""
    return _words(section).get(folded(text[:200]).replace(" ", ""), ("", 0))[0]


def hints(section: str, text: str) -> set[str]:
    """What the single words of a cell say."""
    known = _words(section)
    return {known[word][0] for word in folded(text[:200]).split() if word in known}


@lru_cache(maxsize=4096)
def cues_in(header: str) -> frozenset[str]:
    """What the words of a header say, even where they are joined: "totalFees", "Bankgebühr"."""
    known = _words("in a header")
    words = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:200])).split()
    ends = [word[n:] for word in words for n in range(3, len(word) - _SHORTEST_END + 1)]
    return frozenset(known[word][0] for word in (*words, *ends) if word in known)


@lru_cache(maxsize=4096)
def summary_in(text: str) -> str:
    """What a label says even if it goes on, as "Opening balance as of 1 March" does."""
    words = folded(text[:60]).split()
    starts = ("".join(words[:size]) for size in range(min(len(words), 4), 0, -1))
    return next((_words("summary")[s][0] for s in starts if s in _words("summary")), "")
