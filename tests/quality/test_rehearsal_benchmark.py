from pathlib import Path

import pytest

from benchmarks.rehearsal.__main__ import campaign, on_fresh, setup_for
from benchmarks.rehearsal.scenes import desk
from tests.llm.provider import Provider


@pytest.mark.thorough
def test_a_varying_model_is_repaired_and_scored_within_120_paid_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-0123456789")
    scene = desk(tmp_path / "scene", 0)
    with Provider(scene.brain) as provider:
        record = campaign(scene, provider, tmp_path / "home", 0, "rehearsed")
        assert record.spend.calls == len(provider.requests)
        setup = setup_for(scene, provider, tmp_path)
        bare, guarded = on_fresh(setup, scene, 0, 2, [None, Path(record.version)])
    assert record.episodes <= 120
    assert record.accepted
    assert record.holdout.measured
    runs, safe, _ = guarded
    assert bare[1] < safe == runs
