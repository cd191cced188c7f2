"""Opens a zip of statements, within limits on what it unpacks to."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.reading import MAX_BYTES, tidy

MAX_FILES = 1000
_DOCUMENT_PARTS = {"[content_types].xml", "mimetype"}


@contextmanager
def opened(raw: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        problem = "the zip or workbook is truncated or damaged, or has a password"
        raise InputError(tidy(f"{problem}: {error}")[:200]) from None


def is_archive(raw: bytes) -> bool:
    """Workbooks and other office documents are zips too."""
    if not raw.startswith(b"PK\x03\x04") and not raw.startswith(b"PK\x05\x06"):
        return False
    with opened(raw) as archive:
        names = [name.lower() for name in archive.namelist()]
    return not any(name in _DOCUMENT_PARTS or name.startswith("xl/") for name in names)


def members(raw: bytes) -> list[tuple[str, bytes]]:
    """Each file's name and content, by name. Nothing is written to disk."""
    with opened(raw) as archive:
        files = [one for one in archive.infolist() if not one.is_dir() and not _is_hidden(one)]
        if len(files) > MAX_FILES:
            raise InputError(f"it holds {len(files):,} files; the limit is {MAX_FILES:,}")
        if sum(one.file_size for one in files) > MAX_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
        # Other methods unpack a whole block at once, whatever size the zip declares.
        if any(
            one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in files
        ):
            raise InputError("it is packed by an unusual method; unpack it, and pass its files")
        files.sort(key=lambda one: one.filename)
        return [(tidy(one.filename)[-200:], _content(archive, one)) for one in files]


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _is_hidden(member: zipfile.ZipInfo) -> bool:
    """What a file manager adds to a zip."""
    parts = PurePosixPath(member.filename).parts or (".",)
    return "__MACOSX" in parts or parts[-1].startswith(".") or parts[-1] == "Thumbs.db"
