"""The kept sets, and the format numbers that each holds."""

import lzma
import re
import shutil
import sqlite3
import zlib
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

SETS = sorted(Path(__file__).with_name("kept").iterdir(), key=lambda path: int(path.name))
FILES = {
    "ATTACK": "repair/regressions/*.yaml",
    "BASELINE": "baseline.yaml",
    "BOOKS": "books.jsonl",
    "CONTRACT": "contract.yaml",
    "EXPORT": "exported/agent.py",
    "RECORDING": "recordings/tidyhttp.jsonl",
    "RESERVED": "holdout/reserved.yaml",
    "RESULTS": "home/campaigns/c1/results.json",
    "SETTINGS": "import.yaml",
    "VERSION": "repair/version.yaml",
}
"""By the name of its constant, a file of each format. The others are in the database."""
NUMBER = re.compile(r'\b(format|mayday_recording)("?: ?)(\d+)')


def unpack(kept, folder):
    shutil.copytree(kept, folder)
    for packed in folder.rglob("*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
        packed.unlink()
    (folder / "home").rename(folder / ".mayday")
    return folder


def first_row(packed, query):
    image = bytearray(lzma.decompress(packed.read_bytes()))
    image[18:20] = b"\1\1"  # a database in memory cannot have a write-ahead log
    with closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(image)
        return db.execute(query).fetchone()


@cache
def numbers(kept):
    texts = {name: min(kept.glob(pattern)).read_text() for name, pattern in FILES.items()}
    store, trace, texts["REPORT"] = first_row(
        kept / "home" / "memory.db.xz",
        "SELECT version_num, trace, report FROM alembic_version, runs, campaigns",
    )
    if (ledger := kept / "intents.db.xz").exists():
        texts["LEDGER"] = "format: {}".format(*first_row(ledger, "SELECT * FROM mayday_ledger"))
    texts["TRACE"] = zlib.decompress(trace).decode()
    if journal := next(kept.glob("unfinished/campaigns/*/journal.db.xz"), None):
        texts["JOURNAL"] = f"format: {int.from_bytes(lzma.decompress(journal.read_bytes())[60:64])}"
    found = {name: NUMBER.search(text) for name, text in texts.items()}
    return {"STORE": int(store), **{name: int(m[3]) if m else 1 for name, m in found.items()}}


def each_format_of(*names):
    """Runs a test on each set in which one of these formats first has its number."""
    first = {
        (name, number): kept
        for kept in reversed(SETS)
        for name, number in numbers(kept).items()
        if name in names
    }
    return pytest.mark.parametrize("kept", sorted(set(first.values())), ids=lambda path: path.name)
