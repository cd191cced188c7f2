"""Shows the ids and stamps that a server makes as others of the same form, which are the same in
every run, and turns them back on the way in. The user's state always holds the real ones."""

import re
import string
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from random import Random

from msgspec import json

from mayday.core.calls import Json
from mayday.sdk.state.stamps import COUNT, ISO, Stamp, stamp

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_WORD = "[A-Za-z0-9]{8,}"
_ESCAPE = r"\\u....|\\."
_NUMBER = r"(?<=[:,\[])-?\d[\d.e+-]*(?=[,}\]])|\d+\.\d+"
# Escapes and numbers are matched only so that no part of them is taken for a word.
_TOKEN = re.compile(f"{_ESCAPE}|(?P<id>{_UUID})|(?P<at>{ISO}|{COUNT})|{_NUMBER}|(?P<word>{_WORD})")
_STAMP = re.compile(rf"(?P<at>{ISO}|{COUNT})")
_CLOCK_TIME = re.compile(r":[0-5][0-9]:")
_HEX = re.compile(r"[0-9a-f]+")
_ULID = re.compile(r"0[0-9A-HJKMNP-TV-Z]{25}")
_LONG_WORD = 12
Span = tuple[float, float]
"""Two readings of the wall clock."""


def text_of(value: Json) -> str:
    return json.encode(value).decode()


def ids_in_text(text: str) -> Iterator[str]:
    """Whatever in some JSON might be an id, with each UUID as plain hex."""
    for found in _TOKEN.finditer(text):
        word = found[0]
        if found.lastgroup == "id" or (
            found.lastgroup == "word" and (len(word) >= _LONG_WORD or not word.isalpha())
        ):
            yield _plain(word)
        elif found.lastgroup == "at" and word.isdigit():
            yield word


def uuid_version(word: str) -> str:
    is_uuid = len(word) == 32 and _HEX.fullmatch(word) and word[16] in "89ab"
    return word[12] if is_uuid else ""


def holds_the_time(word: str) -> bool:
    """As ids of UUID versions 1, 6 and 7, ULIDs, and those that begin with the clock do."""
    now = int(time.time())
    starts = (str(now)[:7], str(now - 60)[:7], f"{now:x}"[:6], f"{now - 60:x}"[:6])
    return (
        uuid_version(word) in ("1", "6", "7")
        or word.startswith(starts)
        or bool(_ULID.fullmatch(word))
    )


def blanked(text: str, is_made: Callable[[str], bool]) -> str:
    """Without its stamps, and without those ids."""

    def blank(found: re.Match[str]) -> str:
        return "" if found.lastgroup == "at" or is_made(_plain(found[0])) else found[0]

    return _TOKEN.sub(blank, text)


def without_stamps_since(began: float, text: str) -> str:
    """Without the stamps that the clock has shown since then."""
    now = time.time()
    return _STAMP.sub(
        lambda at: "" if (s := stamp(at[0])) and s.within(began, now) else at[0], text
    )


class Aliases:
    def __init__(self, opened_at: datetime, before: Iterable[Span]) -> None:
        """Stamps from the spans `before` the run show as `opened_at`."""
        self.ids: dict[str, str] = {}
        self.real_ids: dict[str, str] = {}
        self.moments: dict[float, datetime] = {}
        """By the instant of a real stamp, what it shows as."""
        self.opened_at, self.before = opened_at, list(before)
        self._began = time.time()
        self._era = str(int(self._began))[:3]
        """How a count of seconds or less since 1970 now begins."""
        self._now = opened_at
        self._real_stamps: dict[str, str] = {}

    @property
    def are_in_use(self) -> bool:
        return bool(self.ids or self._real_stamps)

    def at(self, now: datetime) -> None:
        """From here on, stamps that are new show as this time."""
        self._now = now

    def add_id(self, real: str, rng: Random) -> None:
        alias = _like(real, rng)
        while alias in self.real_ids:
            alias = _like(real, rng)
        self.ids[real], self.real_ids[alias] = alias, real

    def add_offsets(self, text: str, span: Span, is_new: Callable[[str], bool]) -> None:
        """Take note of stamps that lie whole minutes from the clock as it was in that span."""
        for found in _STAMP.finditer(text):
            made = stamp(found[0])
            if not made or made.within(*span) or not is_new(made.text):
                continue
            virtual = (made.instants[0] - self._now.timestamp() + 0.0005) % 60 < 0.001
            if not virtual and (minutes := made.minutes_from(*span)) is not None:
                self.moments.setdefault(made.instants[0], self._now + timedelta(minutes=minutes))

    def may_apply(self, text: str) -> bool:
        """Quickly, whether `outward` could change this JSON."""
        return bool(self.ids or _CLOCK_TIME.search(text) or self._era in text)

    def outward(self, text: str) -> str:
        if not self.may_apply(text):
            return text
        return (_TOKEN if self.ids else _STAMP).sub(self._shown, text)

    def inward(self, text: str, about: Callable[[], str] = str) -> str:
        """`about` gives the real rows that it concerns, since several stamps may show as one."""
        if not self.are_in_use:
            return text

        def real(found: re.Match[str]) -> str:
            word = found[0]
            if (id_ := _swapped(word, self.real_ids)) or word not in self._real_stamps:
                return id_ or word
            latest = self._real_stamps[word]
            own = [one[0] for one in _STAMP.finditer(about()) if self._shown(one) == word]
            return max(own, default=latest)

        return _TOKEN.sub(real, text)

    def _shown(self, found: re.Match[str]) -> str:
        word = found[0]
        if found.lastgroup and (alias := _swapped(word, self.ids)):
            return alias
        made = stamp(word) if found.lastgroup == "at" else None
        if not (made and (moment := self._moment(made))):
            return word
        self._real_stamps[alias := made.showing(moment)] = word
        return alias

    def _moment(self, made: Stamp) -> datetime | None:
        if known := self.moments.get(made.instants[0]):
            return known
        instant = made.within(self._began, time.time())
        earlier = any(made.within(*span) for span in self.before)
        if not made.fine:
            # Only luck decides whether two calls share such a stamp, so all show as one.
            return self.opened_at if instant or earlier else None
        if instant and instant >= self._began:
            return self.moments.setdefault(instant, self._now)
        return self.opened_at if earlier or instant else None


def _plain(word: str) -> str:
    return word.replace("-", "").lower() if len(word) in (32, 36) and _is_hex(word) else word


def _is_hex(word: str) -> bool:
    return bool(_HEX.fullmatch(word.replace("-", "").lower()))


def _swapped(word: str, ids: Mapping[str, str]) -> str | None:
    """The other of an id, in the same spelling."""
    other = ids.get(plain := _plain(word))
    if other is None or plain == word:
        return other
    if "-" in word:
        other = f"{other[:8]}-{other[8:12]}-{other[12:16]}-{other[16:20]}-{other[20:]}"
    return other.upper() if word.isupper() else other


def _like(real: str, rng: Random) -> str:
    """Its form must not depend on which characters chance gave the real one."""
    size = len(real)
    if real.isdigit() and holds_the_time(real):
        return str(rng.randrange(10 ** (size - 1), 10**size // 8))
    if _is_hex(real):
        made = f"{rng.getrandbits(4 * size):0{size}x}"
        if size == 32:
            return f"{made[:12]}4{made[13:16]}a{made[17:]}"
        return made
    letters = "ABCDEFGHJKMNPQRSTVWXYZ" if real.isupper() and size > 20 else string.ascii_letters
    return "0" + "".join(rng.choices(letters + string.digits, k=size - 1))
