"""A disk that is full or read-only stops the writing, and nothing else."""

import os
import resource
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import text

from mayday.core import document
from mayday.core.errors import InputError
from mayday.memory.store import DATABASE, Store, StoreError
from mayday.memory.summary import summary
from tests.formats.sets import SETS, unpack
from tests.memory.test_store import made


@contextmanager
def room_for(size):
    """No file can be written beyond this size."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_store_that_cannot_grow_says_why_and_keeps_what_it_had(tmp_path):
    first, *more = map(made, range(6))
    with Store(tmp_path) as store:
        (kept,) = store.save_runs([first])
        full = pytest.raises(StoreError, match=r"memory\.db.*the disk is full")
        with room_for((tmp_path / DATABASE).stat().st_size), full:
            store.save_runs(more)
        with store.session() as session:
            session.execute(text("PRAGMA max_page_count = 1"))
        with pytest.raises(StoreError, match="free some space"):
            store.save_runs(more)
    with Store(tmp_path) as store, store.reading() as session:
        assert session.execute(text("PRAGMA integrity_check")).scalar() == "ok"
        assert store.load_run("")[:2] == (kept, first[0])


@pytest.mark.parametrize("kept", SETS, ids=lambda path: path.name)
def test_a_store_of_any_format_is_read_with_no_room_at_all(tmp_path, kept):
    home = unpack(kept, tmp_path / "project") / ".mayday"
    before = (home / DATABASE).read_bytes()
    with room_for(0), Store(home) as store:
        assert store.report(None)["campaign"] == "c1"
        assert summary(store, "recon", None)["findings"]
        with pytest.raises(StoreError, match="the disk is full"):
            store.begin_campaign("recon", "bot")
    assert (home / DATABASE).read_bytes() == before


def test_a_read_only_home_is_read():
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with Store(home) as store:
            (run,) = store.save_runs([made(0)])
        (home / DATABASE).chmod(0o444)
        home.chmod(0o555)
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            with Store(home) as store:
                assert store.load_run(run)[0] == run
                with pytest.raises(StoreError, match="a home that you may write to"):
                    store.begin_campaign("recon", "bot")
        finally:
            os.seteuid(user)


def test_a_file_that_cannot_be_written_whole_stays_as_it_was(tmp_path):
    path = tmp_path / "version.yaml"
    document.save(path, "before")
    with room_for(100), pytest.raises(InputError, match=r"version\.yaml: cannot be written"):
        document.save(path, "after " * 100)
    with pytest.raises(UnicodeError):
        document.save(path, "\ud800")
    assert [one.read_text() for one in tmp_path.iterdir()] == ["before"]
