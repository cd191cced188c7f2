"""Removes secrets from JSON values and text before they are stored."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote, quote_plus

from mayday.core.calls import Json

REMOVED = "[secret]"
"""The same for every secret: a hash would give a weak password away, and change with the key."""

MIN_LENGTH = 8
"""A shorter secret is removed where it was found, but not hunted for in other text."""

_MOST_SIGNLESS_BYTES = 256 * 1024

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:password|passwd|passphrase|secret|credentials?|authorization|cookies?|token|jwt"
    r"|cvv|cvc|card_?number|(?:api|access|private|secret|signing|subscription)_?key"
    r"|(?:access|auth|refresh|session)token|pgpassword)$"
)
_BOOKMARK = re.compile(
    r"(?:^|_)(?:page|next|prev|previous|continuation|pagination|sync|idempotency|client|request)"
    r"_token$"
)
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|\Z)"
    r"|(?<![\w-])(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}|gh[pousr]_\w{20,}"
    r"|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
)
_AFTER_SCHEME = re.compile(r"\b(?:Bearer|bearer|Basic) +((?![A-Za-z][a-z]*\b)[\w.~+/=-]{8,})")
_PARTS = re.compile(r"[ ;=]+")
_WORDS = re.compile(r"[A-Z]?[a-z_]*|[A-Z_]*")
_IN_ADDRESS = re.compile(r"://[^\s/:@]{0,200}:([^\s/]{1,200})@")
_LABEL = re.compile(r"""(?<![\w-])([\w-]{3,60})\\?["']?(?:[ \t]?=|:)[ \t]*""")
_LABELLED = re.compile(
    r"""\\"([^"\n]*?)\\"|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'"""
    r"""|(?:(?:Bearer|Basic|Token) +)?(\[secret\]|[^\s"'&,;<>(){}\[\]]+)"""
)
# Whatever the patterns above find holds one of these.
_SIGNS = (
    b"passw passphrase secret credential authorization cookie token jwt cvv cvc cardnumber apikey"
    b" accesskey privatekey signingkey subscriptionkey bearer basic ://"
).split()
_STARTS = (
    b"sk- k_live_ k_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox AKIA ASIA AIza eyJ"
).split()


@lru_cache(maxsize=4096)
def names_a_secret(name: str) -> bool:
    """Whether a key, header or variable of this name holds a secret, judged by its last words."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
    return bool(_SECRET_NAME.search(words)) and not _BOOKMARK.search(words) and REMOVED not in name


class Secrets:
    """The secrets seen so far: those given, those in the environment, and those met in values.

    Scrub all that will be stored together in one call, or `learn` from all of it first, so that
    a secret named late is also removed from the text that came before it.
    """

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._forms: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self._signless: set[bytes] = set()
        self._signless_bytes = 0
        for secret in known:
            self._add(secret, shortest=1)
        for name in filter(names_a_secret, os.environ):
            self._add(os.environ.get(name, ""))

    def learn(self, value: Json) -> None:
        for text, named in _texts(value):
            if named:
                self._add(text)
            for start, end in _spans(text):
                # In prose, "token: unavailable" is a label and a word, which may recur innocently.
                if not _is_words(text[start:end]):
                    self._add(text[start:end])

    def scrub(self, value: Json) -> Json:
        """A copy of a JSON value or text, with `REMOVED` in place of each secret."""
        self.learn(value)
        return self._cleaned(value, named=False)

    def conceal(self, value: Json) -> Json:
        """Like `scrub`, but what is too short to be hunted for stays, whatever its name."""
        self.learn(value)
        return self._known_only(value)

    def shows_in(self, encoded: bytes) -> bool:
        """Whether this JSON holds one that has been seen."""
        return any(form.encode(errors="replace") in encoded for form in self._forms)

    def suspects(self, encoded: bytes) -> bool:
        """Whether this JSON may hold a secret. Far quicker than finding out."""
        shaped = self._shows_a_sign(encoded) and any(map(_is_suspect, _strings(encoded)))
        return shaped or self.shows_in(encoded)

    def _shows_a_sign(self, encoded: bytes) -> bool:
        """Looks at each field once, without its digits. No sign holds a digit, brace or comma."""
        records = set(encoded.translate(None, b"0123456789").split(b"{")) - self._signless
        if not records:
            return False
        if _has_a_sign(b",".join(set((joined := b",".join(records)).split(b",")))):
            return True
        self._signless_bytes += len(joined)
        self._signless |= records
        if self._signless_bytes > _MOST_SIGNLESS_BYTES:
            self._signless, self._signless_bytes = set(), 0
        return False

    def _known_only(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self._known_only(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._known_only(item) for item in value]
        return self._text(value, ()) if isinstance(value, str) else value

    def _add(self, secret: str, shortest: int = MIN_LENGTH) -> None:
        if len(secret) < shortest or secret in self._forms or REMOVED in secret:
            return
        raw = secret.encode(errors="replace")
        self._forms |= {secret, quote(raw, safe=""), quote_plus(raw), json.dumps(secret)[1:-1]}
        self._pattern = None

    def _cleaned(self, value: Json, named: bool, parent: str = "") -> Json:
        if isinstance(value, dict):
            cleaned: dict[str, Json] = {}
            for key, item, secret in _entries(value, parent):
                # A field keeps its name, even where someone's password is "password".
                name = self._text(key) if isinstance(key, str) and not _is_words(key) else key
                while name in cleaned:  # two keys that were both secrets
                    name += "'"
                cleaned[name] = self._cleaned(item, named or secret, key)
            return cleaned
        if isinstance(value, list | tuple):
            if not named and _is_header(value):
                return [value[0], self._cleaned(value[1], True)]
            return [self._cleaned(item, named) for item in value]
        if named and value not in (None, "") and not isinstance(value, bool):
            return REMOVED
        return self._text(value) if isinstance(value, str) else value

    def _text(self, text: str, found: Iterable[tuple[int, int]] | None = None) -> str:
        spans = list(_spans(text) if found is None else found)
        if self._forms:
            if self._pattern is None:
                longest_first = sorted(self._forms, key=len, reverse=True)
                self._pattern = re.compile("|".join(map(re.escape, [REMOVED, *longest_first])))
            spans += (known.span() for known in self._pattern.finditer(text))
        parts, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                parts += [text[done:start], REMOVED]
            done = max(done, end)
        return "".join(parts) + text[done:]


def scrub(value: Json, known: Iterable[str] = ()) -> Json:
    """A JSON value or text without its secrets. Scrubbing it again changes nothing."""
    return Secrets(known).scrub(value)


def _has_a_sign(encoded: bytes) -> bool:
    joined = encoded.lower().translate(None, b"_-. ")
    return any(map(joined.__contains__, _SIGNS)) or any(map(encoded.__contains__, _STARTS))


def _strings(encoded: bytes) -> set[bytes]:
    """Each key and text of some JSON once, still encoded."""
    unquoted = encoded.replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
    return set(unquoted.split(b'"')[1::2])


@lru_cache(maxsize=2048)
def _is_suspect(string: bytes) -> bool:
    """A sign is often innocent, as in an error that says that a token has expired."""
    if not _has_a_sign(string):
        return False
    text = json.loads(b'"%s"' % string)
    return names_a_secret(text) or any(_spans(text))


def _is_words(text: str) -> bool:
    return bool(_WORDS.fullmatch(text))


def _entries(value: dict[str, Json], parent: str) -> Iterator[tuple[str, Json, bool]]:
    """Each key and item, and whether the key names a secret. A schema only describes one."""
    label = value.get("name")
    header = isinstance(label, str) and names_a_secret(label)
    for key, item in value.items():
        described = parent == "properties" and isinstance(item, dict)
        secret = isinstance(key, str) and names_a_secret(key) and not described
        yield key, item, secret or (header and key == "value")


def _is_header(pair: list[Json] | tuple[Json, ...]) -> bool:
    """Such as `["X-Api-Key", "…"]`, and unlike a list of two fields, `["password", "user"]`."""
    if len(pair) != 2 or not all(isinstance(part, str) for part in pair):
        return False
    name = pair[0]
    return ("-" in name or name.lower() in ("authorization", "cookie")) and names_a_secret(name)


def _texts(value: Json, named: bool = False, parent: str = "") -> Iterator[tuple[str, bool]]:
    if isinstance(value, dict):
        for key, item, secret in _entries(value, parent):
            yield from _texts(item, named or secret, key)
    elif isinstance(value, list | tuple):
        if not named and _is_header(value):
            yield value[1], True
            return
        for item in value:
            yield from _texts(item, named)
    elif isinstance(value, str):
        yield value, named
        if named:  # the parts of "Bearer …", or of "a=…; b=…"
            yield from ((part, True) for part in _PARTS.split(value) if not _is_words(part))
    elif named and isinstance(value, int):
        yield str(value), True


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the text holds a secret that its shape or its label gives away."""
    if len(text) < 5:
        return
    yield from (found.span() for found in _SHAPES.finditer(text))
    yield from (found.span(1) for found in _AFTER_SCHEME.finditer(text))
    if ":" not in text and "=" not in text:
        return
    yield from (found.span(1) for found in _IN_ADDRESS.finditer(text))
    for label in _LABEL.finditer(text):
        if names_a_secret(label[1]) and (found := _LABELLED.match(text, label.end())):
            group = found.lastindex or 0
            if found[group] not in ("", "null", "None", "true", "false"):
                yield found.span(group)
