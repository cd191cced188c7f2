"""Says whether a row of a table moved money: booked, pending, a draft, or void."""

import re
from collections.abc import Sequence
from functools import lru_cache

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.dates import readings
from mayday.worlds.recon.importing.grid import Cell, Grid, is_blank, text_of
from mayday.worlds.recon.importing.headers import PARTIES, cues_in, folded, hints, meaning
from mayday.worlds.recon.importing.layout import Layout
from mayday.worlds.recon.importing.reading import Side
from mayday.worlds.recon.importing.wording import Wording

_GRAVITY = {"": 0, "booked": 0, "pending": 1, "draft": 1, "void": 2}
_NEGATIONS = {"not", "no", "non", "nicht", "niet", "nao", "ej", "ikke", "nie", "to", "zu"}
_PREFIX = re.compile(r"[\[(*]*([^\W\d]{5,20})(?:[\])*:]| [-\u2013\u2014])")
_SUFFIX = re.compile(r"[\[(]([^\W\d]{5,20})[\])]$")
_DIGIT = re.compile(r"\d")
_LONGEST_PHRASE = 30
_ALSO_BOOKED = ("failed", "memo")
"""These also stand on money that came back."""


@lru_cache(maxsize=1024)
def status_in(text: str) -> str:
    """What a cell says, in one word or in a few around it, as in "Payment declined"."""
    words = folded(text).split()
    if (whole := meaning("status", text)) or len(words) > 3 or _NEGATIONS & set(words):
        return whole
    said = {meaning("status", word) for word in words if word != "memo"} - {""}
    return said.pop() if len(said) == 1 else ""


@lru_cache(maxsize=1024)
def unbooked_in(text: str, section: str = "unbooked") -> str:
    """`pending` or `void`, for such a word with only filler around it: "Pending card payment"."""
    words = (w for w in folded(text[:60]).split() if not w.isdecimal())
    bare = "".join(word for word in words if not meaning("beside a status", word))
    said = meaning("unbooked", text) or meaning("unbooked", bare) or meaning(section, bare)
    return said if said in ("pending", "void") else ""


@lru_cache(maxsize=1024)
def _may_hold(text: str) -> bool:
    """Whether a type has a word such as "hold", which some accounts book and others do not."""
    short = len(text) <= _LONGEST_PHRASE and not _DIGIT.search(text)
    return short and bool(hints("may be unbooked", text)) and "fee" not in cues_in(text)


def _loose_tag(text: str) -> str:
    """A word such as "Pending" at either end of a name, of which it may also be a part."""
    if not (words := text.split()):
        return ""
    for word in (words[0], words[-1]):
        if meaning("unbooked", word) and folded(word) not in _ALSO_BOOKED:
            return "" if "fee" in cues_in(text) else word
    return words[0] if meaning("may be unbooked", words[0]) and _may_be_a_tag(words) else ""


def _may_be_a_tag(words: list[str]) -> bool:
    return words[0].isupper() or all(meaning("may be unbooked", word) for word in words)


class Statuses:
    def __init__(self, grid: Grid, layout: Layout, side: Side, wording: Wording) -> None:
        self._layout, self._side, self._wording = layout, side, wording
        rows = [row for row in grid.head[layout.start :] if len(row) > layout.column["date"]]
        self._rows = [row for row in rows if readings(row[layout.column["date"]])]
        if "status" not in layout.given:
            self._drop_places()
        self._named = layout.column.get("status")
        self._told: list[int] = []
        self._flags: dict[int, str] = {}
        self._types: list[int] = []
        self._labels: list[int] = []
        if layout.given.get("status") != "":
            self._find_others()
        named = self._values(self._named) if self._named is not None and side == "bank" else ()
        self._staged = any(meaning("stages", word) == "late" for word in named)

    def _values(self, column: int) -> set[str]:
        cells = (row[column] for row in self._rows if column < len(row))
        return {text_of(cell) for cell in cells if not is_blank(cell)}

    def _drop_places(self) -> None:
        column = self._layout.column.get("status")
        if column is not None and _are_places(self._values(column)):
            del self._layout.column["status"]

    def _find_others(self) -> None:
        """A status may also stand under a name such as "Info", as a flag, or as a row's type."""
        layout = self._layout
        direction = [column for role, column in layout.column.items() if role == "direction"]
        for column in layout.unused() + direction:
            cues, flag = layout.cues(column), meaning("flag", layout.title(column))
            if flag and (flag != "settled" or self._side == "bank"):
                self._flags[column] = flag
            elif self._side == "bank" and not cues & {"other status", "payout"}:
                values = self._values(column)
                said = {meaning("status", v) or _of_a_transaction(v) for v in values if not _way(v)}
                known = said != {""} and not _are_places(values)
                alone = len(layout.title(column).split()) == 1 and "tax" not in cues
                called = ("status" in cues and alone) or (known and cues & {"status", "state"})
                differ = len(values) > 1 or bool(said & {"pending", "void"})
                if said and not said & {"", "draft"}:
                    self._told.append(column)
                elif called and differ and self._named is None:
                    self._named = layout.column["status"] = column
                else:
                    self._types.append(column)
        for column in (*self._told, *self._flags):
            if column not in direction:
                layout.extras[column] = "status"
        if self._side == "bank":
            self._labels = [*layout.memos, *(c for r, c in layout.column.items() if r in PARTIES)]

    def of(self, cells: Sequence[Cell]) -> str:
        """`pending`, `draft` or `void`, the gravest that any cell says, or nothing."""
        said = [self._wording.status(text_of(cells[c]), status_in) for c in self._told]
        if self._named is not None and not is_blank(word := text_of(cells[self._named])):
            said.append(self._wording.status(word, status_in))
        said += [_flagged(flag, text_of(cells[column])) for column, flag in self._flags.items()]
        said += [self._unbooked(text_of(cells[column])) for column in self._types]
        said += [self._tagged(text_of(cells[column])) for column in self._labels]
        if self._wording.has_words:
            said += [self._wording.status(word, lambda _: "") for word in self._doubts(cells)]
        gravest = max(said, key=_GRAVITY.__getitem__, default="")
        return "" if gravest == "booked" else gravest

    def _doubts(self, cells: Sequence[Cell]) -> list[str]:
        """The row's words that may or may not mean that it moved no money."""
        types = (text_of(cells[column]) for column in self._types)
        tags = (_loose_tag(text_of(cells[column])) for column in self._labels)
        return [*filter(_may_hold, types), *filter(None, tags)]

    def _tagged(self, text: str) -> str:
        """What a name or a description says by a tag, as in "Pending: Okra", or by its one word."""
        tag = _PREFIX.match(text) or (text.endswith((")", "]")) and _SUFFIX.search(text))
        word = tag[1] if tag else text if text.isalpha() else ""
        status = word and self._unbooked(word)
        # A refusal may cost a fee.
        moved = status == "void" and (folded(word) in _ALSO_BOOKED or "fee" in cues_in(text))
        return "" if moved else status

    def _unbooked(self, text: str) -> str:
        prefix = _PREFIX.match(text)
        if prefix and folded(prefix[1]) != "memo" and (status := self._unbooked(prefix[1])):
            return status
        if not text or len(text) > _LONGEST_PHRASE or text[-1].isdigit():
            return ""
        return self._wording.status(text, unbooked_in)

    def check(self, cells: Sequence[Cell], status: str) -> None:
        """Refuse a row whose status is unknown, or may be an earlier stage than another row's."""
        word = "" if self._named is None else text_of(cells[self._named])
        early = self._staged and meaning("stages", word) == "early"
        if not is_blank(word) and not self._wording.status(
            word, lambda w: "" if early else status_in(w)
        ):
            problem = f"the status {word[:40]!r} is {'unclear' if early else 'unknown'}"
            raise self._question(problem, word)
        balance = self._layout.column.get("balance")
        if status or (balance is not None and not is_blank(cells[balance])):
            return
        for doubt in self._doubts(cells):
            if not self._wording.status(doubt, lambda _: ""):
                problem = f"{doubt[:40]!r} may mean that it is not booked, and it has no balance"
                raise self._question(problem, doubt)

    def _question(self, problem: str, word: str) -> InputError:
        return InputError(
            f"{problem}; pass {self._wording.option(word, 'booked')} if such a row moved money, "
            f"{self._wording.option(word, 'void')} if it never will, or "
            f"{self._wording.option(word, 'pending')}"
        )


def _are_places(values: set[str]) -> bool:
    """A column called "State" may be part of an address."""
    return bool(values - {"OK"}) and all(re.fullmatch("[A-Z]{2}", value) for value in values)


def _way(text: str) -> str:
    return meaning("direction", text)


def _of_a_transaction(text: str) -> str:
    """Outside a column of statuses, a phrase counts only if its other word says nothing more."""
    words = [word for word in folded(text).split() if word not in ("transaction", "umsatz")]
    return meaning("status", "".join(words))


def _flagged(flag: str, text: str) -> str:
    answer = meaning("answer", text)
    if flag in ("booked", "settled"):
        return "pending" if answer == "no" else ""
    return "" if is_blank(text) or answer == "no" else flag
