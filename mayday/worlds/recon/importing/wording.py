"""What the user said that a file's own words mean, which goes before the words that we know."""

import shlex
from collections.abc import Callable, Mapping

from mayday.worlds.recon.importing.headers import folded, meaning
from mayday.worlds.recon.importing.reading import Side

_WAYS = ("in", "out")


def _key(word: str) -> str:
    return folded(word) or word


class Wording:
    def __init__(self, side: Side, given: Mapping[str, str]) -> None:
        self._side = side
        self._given = {_key(word): (word, said) for word, said in given.items()}
        self.has_words = bool(given)
        self.met: set[str] = set()
        """The user's words that the file was found to hold."""

    def _said(self, text: str, as_way: bool) -> str:
        word, said = self._given.get(_key(text), ("", "")) if self._given else ("", "")
        if not said or (said in _WAYS) != as_way:
            return ""
        self.met.add(word)
        return said

    def status(self, text: str, usual: Callable[[str], str]) -> str:
        return self._said(text, as_way=False) or usual(text)

    def way(self, text: str) -> str:
        """`debit`, `credit`, `in` or `out`, or nothing."""
        sign = {"+": "in", "-": "out"}.get(text)
        return self._said(text, as_way=True) or sign or meaning("direction", text)

    def option(self, word: str, said: str) -> str:
        return f"--{self._side}-word {shlex.quote(f'{word[:200]}={said}')}"
