"""A person's answer about a write that is in doubt or held."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal
from uuid import uuid4

from mayday.core.errors import InputError, unknown
from mayday.interventions.intents import UNSETTLED, Fate, Intent, Ledger

Answer = Literal["landed", "not landed", "approved", "denied"]
_FATES: dict[Answer, Fate] = {
    "landed": "landed",
    "not landed": "rejected",
    "approved": "rejected",
    "denied": "rejected",
}


def waiting(ledger: Ledger) -> list[Intent]:
    """What needs a person. A write that some process is still working on does not, yet."""
    found = []
    for intent in ledger.find("unsettled", UNSETTLED):
        with _leased(ledger, intent) as free:
            found += [intent] * free
    return found


def answer(ledger: Ledger, id_: str, said: Answer) -> Intent:
    """Nothing is sent from here. The next run of the operation acts on the answer."""
    if not (found := ledger.find("id", id_)):
        raise InputError(unknown("intent", id_, [one.id for one in waiting(ledger)]))
    intent = found[0]
    if not intent.unsettled:
        raise InputError(f"the intent {id_} needs no answer: it is {intent.answer or intent.fate}")
    if (intent.fate == "held") != (said in ("approved", "denied")):
        held = "is held and was never sent; answer with --approve or --deny"
        doubted = "is in doubt; answer with --landed or --not-landed"
        raise InputError(f"the intent {id_} {held if intent.fate == 'held' else doubted}")
    with _leased(ledger, intent) as free:
        if not free:
            raise InputError(f"a process is working on the intent {id_}; ask again in a moment")
        intent.fate, intent.answer, intent.changed = _FATES[said], said, time.time()
        intent.unconfirmed = False
        ledger.save(intent)
    return intent


@contextmanager
def _leased(ledger: Ledger, intent: Intent) -> Iterator[bool]:
    owner = uuid4().hex
    try:
        yield ledger.lease(owner, [intent.identity])
    finally:
        ledger.release(owner)
