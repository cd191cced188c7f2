"""The benchmark of kills passes only on what it has shown. Its campaigns are faked here."""

import pytest

from benchmarks.overnight import kills

pytestmark = pytest.mark.thorough
RECORD = {"episodes": 900, "accepted": []}


@pytest.mark.parametrize(
    ("made", "resumed", "status"),
    [(20, RECORD, 0), (19, RECORD, 1), (20, RECORD | {"episodes": 901}, 1)],
)
def test_it_needs_twenty_kills_and_the_same_ending(monkeypatch, made, resumed, status):
    monkeypatch.setattr(kills, "started", lambda *_: None)
    monkeypatch.setattr(kills, "ended", lambda *_: RECORD)
    monkeypatch.setattr(kills, "on_dask", lambda *_: ("Dask", RECORD))
    monkeypatch.setattr(kills, "killed", lambda *_: (list(range(made)), resumed))
    assert kills.main([]) == status
