"""Turns a file's bytes into text, whichever encoding it was saved in."""

import codecs
import re
from contextlib import suppress

from charset_normalizer import from_bytes

from mayday.core.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LATIN = {
    "cp1252": "äöüßéèêàâçñáíóúãõôîïëùûåøæœ€£°§\xa0\u2019\u2013",
    "cp1250": "ąćęłńóśźżčďěňřšťůžáéíýúőűäöü€",
    "mac_roman": "äöüßéèêàâçñáíóúãõôîïëåø€£",
    "cp850": "äöüßéèêàâçñáíóúãõôîïëåø£",
}
_OTHERS = ["cp1251", "cp932", "gb18030", "cp949", "big5", "cp1253", "cp1255", "cp1256", "koi8_r"]
_SAMPLE = 1 << 16


def decoded(raw: bytes, given: str, option: str) -> tuple[str, str]:
    """The text, and a note if its encoding was a guess."""
    sure = given or _evident(raw)
    encoding = sure or _likeliest(raw)
    try:
        text = raw.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{option}: unknown encoding {encoding[:40]!r}") from None
    except (UnicodeError, ValueError):
        advice = f"pass {option} NAME" if option else "save it as UTF-8"
        problem = f"this is not whole {encoding} text; if it is not truncated, {advice}"
        raise InputError(problem) from None
    return text, "" if sure else f"text read as {encoding}; if names look wrong, pass {option}"


def _evident(raw: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if raw.startswith(mark)), None):
        return marked
    for name, half in (("utf-16-le", raw[1:400:2]), ("utf-16-be", raw[0:400:2])):
        if half.count(0) > len(half) / 2:
            return name
    with suppress(UnicodeDecodeError):
        raw.decode("utf-8")
        return "utf-8"
    return "utf-8" if raw.startswith(codecs.BOM_UTF8) else ""


def _likeliest(raw: bytes) -> str:
    """Latin scripts have accents here and there; others have whole words beyond ASCII."""
    start = re.search(rb"[\x80-\xff]", raw)
    sample = raw[start.start() if start else 0 :][:_SAMPLE]
    high = bytes(byte for byte in sample if byte > 127)
    latin = max(_LATIN, key=lambda encoding: _fit(high, encoding))
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]{3,}", sample)]
    plausible = set(high.decode(latin, "replace").lower()) <= set(_LATIN[latin])
    if sum(runs) > len(high) / 3 and not (plausible and max(runs) <= 4):
        lines = b"\n".join(line for line in sample.splitlines()[:-1] if not line.isascii())
        if best := from_bytes(lines or sample, cp_isolation=_OTHERS).best():
            return best.encoding
    return latin


def _fit(high: bytes, encoding: str) -> int:
    """How usual the letters are. Small ones count double, because most letters are small."""
    letters, usual = high.decode(encoding, "replace"), _LATIN[encoding]
    return -1 if "\ufffd" in letters else sum((c in usual) + (c.lower() in usual) for c in letters)
