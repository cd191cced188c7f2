"""The file in which a worker writes down each call, for the pool to read if the worker is lost.

Both map it into memory, so a call costs no system call, and is there the moment it is written.
"""

import mmap
from pathlib import Path
from struct import Struct

from mayday.core.errors import InputError

_USED = Struct("Q")
"""The file starts with how many bytes of lines follow."""
_FIRST_SIZE = 64 * 1024


class CallLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._map = self._mapped()

    @classmethod
    def make(cls, path: Path) -> "CallLog":
        try:
            path.write_bytes(bytes(_FIRST_SIZE))
        except OSError as error:
            raise InputError(f"cannot start a worker: {path}: {error.strerror}") from None
        return cls(path)

    @property
    def used(self) -> int:
        return int(_USED.unpack_from(self._map)[0])

    def write(self, line: bytes) -> None:
        start = _USED.size + self.used
        if (end := start + len(line) + 1) > len(self._map):
            # With real bytes: on a full disk, to touch a hole in a mapped file ends the process.
            try:
                with self._path.open("ab") as file:
                    file.write(bytes(end))
            except OSError:  # the agent must not hear of it, and be blamed
                return
            self._map = self._mapped()
        self._map[start:end] = line + b"\n"
        self._count(end - _USED.size)

    def wipe(self) -> None:
        self._count(0)

    def lines(self) -> list[bytes]:
        with self._mapped() as whole:
            return whole[_USED.size : _USED.size + self.used].splitlines()

    def ends_with(self, line: bytes) -> bool:
        end = _USED.size + self.used
        with self._mapped() as whole:
            return whole[max(end - len(line) - 1, _USED.size) : end] == line + b"\n"

    def leave(self) -> None:
        """From now on, write where nobody reads."""
        self.write = lambda line: None  # type: ignore[method-assign]

    def close(self) -> None:
        self._map.close()

    def _count(self, used: int) -> None:
        # Not `pack_into`, which clears the place first: a kill just then would lose every line.
        self._map[: _USED.size] = _USED.pack(used)

    def _mapped(self) -> mmap.mmap:
        with self._path.open("r+b") as file:
            return mmap.mmap(file.fileno(), 0)
