"""The words of column headers and of summary rows, in the languages that we know."""

import re
import unicodedata
from functools import cache, lru_cache

from mayday.core import document
from mayday.core.bundled import bundled
from mayday.worlds.recon.importing.amounts import currency_named

MONEY = ("amount", "debit", "credit", "in", "out")
ROLES = (
    *("date", *MONEY, "direction", "balance", "currency", "account"),
    *("counterparty", "payer", "payee", "reference", "memo", "status", "id"),
)
_UNIT = re.compile(r"(?:[ _]in)?[ _]([a-z]{3})$", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[].*?[)\]]")


def folded(text: str) -> str:
    """Lower case words, with no accents or punctuation."""
    bare = (
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not "\u0300" <= c <= "\u036f"
    )
    return " ".join(re.findall(r"[^\W_]+", "".join(bare)))


@cache
def _words(section: str) -> dict[str, tuple[str, int]]:
    """From a phrase, without its spaces, to what it means and its rank among those that do."""
    meanings = document.read(bundled("simulator", "recon", "table-words.yaml")).data[section]
    return {
        folded(phrase).replace(" ", ""): (meaning, rank)
        for meaning, phrases in meanings.items()
        for rank, phrase in enumerate(phrases.split(","))
    }


def role_of(header: str) -> tuple[str, int] | None:
    """A column's role, and how well its name says so: lower is better."""
    bare = _BRACKETED.sub("", header[:200]).strip()
    unit = _UNIT.search(bare)
    without_unit = bare[: unit.start()] if unit and currency_named(unit[1].upper()) else bare
    for spelling in (header[:200], bare, without_unit, bare.rstrip("0123456789")):
        if found := _words("columns").get(folded(spelling).replace(" ", "")):
            return found[0], 2 * found[1] + (spelling != header)
    return None


@lru_cache(maxsize=4096)
def meaning(section: str, text: str) -> str:
    """What a whole cell says, as a `direction`, a `status` or a `summary`."""
    return _words(section).get(folded(text).replace(" ", ""), ("", 0))[0]


@lru_cache(maxsize=4096)
def summary_in(text: str) -> str:
    """Likewise for a label that may go on, as in "Opening balance as of 1 March"."""
    words = folded(text[:60]).split()
    starts = ("".join(words[:size]) for size in range(min(len(words), 4), 0, -1))
    return next((_words("summary")[s][0] for s in starts if s in _words("summary")), "")
