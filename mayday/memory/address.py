"""The URL of a PostgreSQL database, which shows itself without its password."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mayday.core.errors import InputError

VARIABLE = "MAYDAY_DB"
BAD_URL = (
    "the database's URL must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE, with any of "
    "@ / ? & % or a space in the password written as %40 %2F %3F %26 %25 or %20"
)
"""It quotes nothing, because any part of a bad URL may be a password."""

_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{1,5})?"
_URL = re.compile(
    r"postgres(?:ql)?(?:\+psycopg2?)?://"
    r"(?:(?P<user>[^@/?:\s]*)(?::(?P<password>[^@/?\s]*))?@)?"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^@/?\s]*)?)"
    r"(?:\?(?P<query>\w+=[^&@\s]*(?:&\w+=[^&@\s]*)*))?"
)
_SECRET_SETTING = re.compile(r"\w*(?:password|secret|_key)=", re.IGNORECASE)


class Address:
    def __init__(self, url: str) -> None:
        if not (parts := _URL.fullmatch(url.strip())):
            raise InputError(BAD_URL)
        settings = parts["query"].split("&") if parts["query"] else []
        hidden = [one for one in settings if _SECRET_SETTING.match(one)]
        query = "&".join(one for one in settings if one not in hidden)
        user = f"{parts['user']}@" if parts["user"] else ""
        self._shown = f"postgresql://{user}{parts['place']}{'?' if query else ''}{query}"
        self.with_password = "postgresql://" + parts[0].partition("://")[2]
        self.has_password = bool(parts["password"] or hidden)

    def __repr__(self) -> str:
        return self._shown


chosen: ContextVar[Address | None] = ContextVar("database", default=None)
"""Where every `Store` opened now keeps its tables. None is the SQLite file in its home."""


@contextmanager
def using(url: str | None) -> Iterator[None]:
    before = chosen.set(Address(url) if url else None)
    try:
        yield
    finally:
        chosen.reset(before)
