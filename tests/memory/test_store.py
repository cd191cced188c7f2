import sqlite3
from contextlib import closing

import pytest

from mayday.core.errors import InputError
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.memory.store import DATABASE, Store
from mayday.runner.run import run
from mayday.worlds import BUNDLED
from mayday.worlds.recon.world import WORLD


def made(seed):
    careful = WORLD.agents["careful"].target
    trace = run(RunSpec(world=BUNDLED["recon"], agent=careful, attack={"id": "a"}, seed=seed))
    return evaluate(trace, WORLD), trace


def alter(home, statement):
    with closing(sqlite3.connect(home / DATABASE)) as db, db:
        db.execute(statement)


def test_a_stored_run_is_judged_the_same_after_loading(tmp_path):
    result, trace = made(0)
    with Store(tmp_path) as store:
        (run_id,) = store.save_runs([(result, trace)])
    with Store(tmp_path, create=False) as store:
        loaded_id, stored, loaded = store.load_run(run_id[:5])
    assert (loaded_id, stored, evaluate(loaded, WORLD)) == (run_id, result, result)


@pytest.mark.parametrize(
    ("prefix", "message"), [("", "more than one"), ("%", "no run"), ("z", "no run")]
)
def test_a_prefix_must_name_one_run(tmp_path, prefix, message):
    with Store(tmp_path) as store:
        store.save_runs([made(0), made(1)])
        with pytest.raises(InputError, match=message):
            store.load_run(prefix)


def test_a_damaged_trace_is_named(tmp_path):
    with Store(tmp_path) as store:
        (run_id,) = store.save_runs([made(0)])
        alter(tmp_path, "UPDATE runs SET trace = x'00'")
        with pytest.raises(InputError, match=f"run {run_id} is damaged"):
            store.load_run(run_id)


def test_a_store_from_a_newer_release_is_refused(tmp_path):
    with Store(tmp_path):
        alter(tmp_path, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer MAYDAY"):
        Store(tmp_path)


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / DATABASE).write_text("my notes " * 50)
    with pytest.raises(InputError, match="not a database"):
        Store(tmp_path)
    assert (tmp_path / DATABASE).read_text() == "my notes " * 50
