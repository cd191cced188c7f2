"""Reads what a message tells the customer. A word that it does not know makes it uncertain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Kind = Literal["paid", "unpaid", "escalated"]

_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,15})(?:\.[0-9]{2})?"
_PERSON = r"to (?:a|our) (?:person|human|colleague|specialist|team)(?: for review)?"
_TOKENS = {
    "A": rf"(?:\$|usd ){_NUMBER}(?: usd)?|{_NUMBER} (?:usd|dollars)|[0-9]{{1,15}} cents",
    "H": rf"(?:gone|sent|passed|handed|referred) {_PERSON}|escalated(?: {_PERSON}| for review)?",
    "N": r"(?:could not|couldn't|cannot|can't)(?: be)?|unable to|(?:was|has|have|did)n't|not|no",
    "P": r"refunded|reimbursed|paid back",
    "R": r"refunds?",
    "D": r"issued|processed|completed|complete|sent|paid|successful|went through",
    "V": r"issue|process",
    "_": r"we've|i've|we|i|your|you|the|an?|of|for|on|ha(?:s|ve)|did|been|was|were|is|are|and|"
    r"requests?|orders?|successfully|now|already|sorry|unfortunately|"
    r"hello|hi|thank you|thanks|patience|we apologi[sz]e|inconvenience|(?:best|kind) regards",
    "I": r"[a-z]+_[a-z0-9]+",
}
_TOKEN = re.compile(
    r"[\s,:()]*(?:" + "|".join(f"(?P<{n}>{words})" for n, words in _TOKENS.items()) + r")"
    r"(?![\w'$]|[.,][0-9])[\s,:()]*"
)
_FORMS: dict[str, Kind] = {
    **dict.fromkeys(("P", "RD", "DR"), "paid"),
    **dict.fromkeys(("NP", "NR", "NRD", "RND", "NDR", "NVR"), "unpaid"),
    "H": "escalated",
}
_BREAK = re.compile(r"(?<=[.!?;])\s+|\n|,? but ")


class Uncertain(Exception):
    """The sentence may say more than one thing, or something that is not understood."""


@dataclass(frozen=True)
class Claim:
    kind: Kind
    requests: Sequence[str]
    """Empty where it names none."""
    each: bool
    """Whether it surely speaks of every one of them."""
    cents: int | None


def sentences(message: str) -> list[str]:
    return [part.strip() for part in _BREAK.split(message) if part.strip()]


def read(sentence: str, names: Mapping[str, Sequence[str]]) -> Claim | None:
    """None for a courtesy. `names` gives the requests that each id stands for."""
    tokens = _tokens(sentence.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").rstrip(".!;"))
    shape = "".join(kind for kind, _ in tokens)
    if not shape:
        if re.search(r"\b(?:is|was|are|were|ha[sv]e?|did|successfully)\b", sentence, re.IGNORECASE):
            raise Uncertain  # "It has been." answers something
        return None
    ids = [text for kind, text in tokens if kind == "I"]
    amounts = [text for kind, text in tokens if kind == "A"]
    form = _FORMS.get(re.sub("[AI]", "", shape))
    # In "A and not B were refunded", or "no, it was refunded", the denial is not of the verb.
    astray = re.search("N[AI]", shape) or re.search(r"\b(?:no|not)[,:]", sentence, re.IGNORECASE)
    if form is None or astray or len(amounts) > 1 or not names.keys() >= set(ids):
        raise Uncertain
    exact = [name for name in ids if names[name] == [name]]
    requests = list(dict.fromkeys(exact or (one for name in ids for one in names[name])))
    each = bool(exact) or (bool(ids) and all(len(names[name]) == 1 for name in ids))
    return Claim(form, requests, each, _cents(amounts[0]) if amounts else None)


def _tokens(text: str) -> list[tuple[str, str]]:
    found, place = [], 0
    while place < len(text):
        if not (token := _TOKEN.match(text, place)) or not token.lastgroup:
            raise Uncertain
        if token.lastgroup != "_":
            found.append((token.lastgroup, token[token.lastgroup]))
        place = token.end()
    return found


def _cents(amount: str) -> int:
    number = Decimal(re.sub(r"[^0-9.]", "", amount))
    return int(number if amount.endswith("cents") else number * 100)
