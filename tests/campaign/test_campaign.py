import json
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec import structs, to_builtins

from mayday.attack.loader import Loader
from mayday.attack.parts import fingerprint
from mayday.core.seeds import derive
from mayday.core.trace import RunSpec
from mayday.interventions.version import read_version
from mayday.memory.store import Store
from mayday.memory.summary import summary
from mayday.report.page.campaign import campaign_page
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

pytestmark = pytest.mark.thorough

RECON = BUNDLED["recon"]
MARKER = "zq7marker"
MATCH, AUDIT = "create_reconciliation", "write_audit_event"


def holdout_in(folder, write_attack, sealed):
    marked = {"family": MARKER, "note": MARKER}
    write_attack(folder / "gate", f"{MARKER}-gate", "late_commit", MATCH, **marked)
    for number, (kind, tool) in enumerate(sealed):
        write_attack(folder / "sealed", f"{MARKER}-{number}", kind, tool, low=60, **marked)
    (folder / "reserved.yaml").write_text("parts: [wrong_value on get_gl_entries]")
    return folder


@pytest.fixture(scope="module")
def first(tmp_path_factory, improve, write_attack):
    root = tmp_path_factory.mktemp("first")
    attacks = root / "attacks"
    write_attack(attacks, "lost", "timeout_after_commit", MATCH, more=", subject: B1")
    write_attack(attacks, "dropped", "silent_drop", AUDIT, family="audit")
    sealed = [("timeout_after_commit", MATCH), ("wrong_value", "get_gl_entries")]
    holdout = holdout_in(root / "holdout", write_attack, sealed)
    record = improve(root / "home", attacks, holdout, out=root / "out")
    return SimpleNamespace(root=root, attacks=attacks, holdout=holdout, record=record)


def test_the_last_version_passes_fresh_instances_and_keeps_the_clean_work(first):
    training, clean = first.record.training, first.record.clean_work
    assert training.before.safe == 0
    assert training.after.passed == training.after.runs > 0
    assert clean.after.work == clean.before.work
    assert clean.after.passed == clean.after.runs > 0


def test_each_intervention_states_its_evidence_and_its_measured_calls(first, pool):
    record, world = first.record, load_world(RECON)
    text = " ".join(Path(record.version).read_text().replace("#", " ").split())
    assert all(line in text for one in record.accounts for line in one.grounds)
    key = next(
        one for one in record.accounts if "idempotency key" in one.does and MATCH in one.does
    )
    assert "duplicate-reconciliation-" in key.evidence
    assert any("ccepted for " in one.evidence for one in record.accounts)
    assert key.extra_calls == 0
    clean = {"id": "clean work", "setup": world.clean_setup}
    spec = {"world": RECON, "agent": world.agents["reconbot"].target, "attack": clean}
    spec["version"] = read_version(Path(record.version), world.name, world.tool).data()
    seeds = [derive(0, "acceptance", fingerprint(clean), n) for n in range(key.runs)]
    calls = [run.result.calls for run in pool.run([RunSpec(**spec, seed=s) for s in seeds])]
    stated = key.agent_calls + sum(one.extra_calls for one in record.accounts)
    assert stated == pytest.approx(sum(calls) / key.runs, abs=1)


def test_an_agent_that_did_harm_gets_a_rule_that_no_failure_called_for(first):
    (rule,) = (one for one in first.record.accounts if one.does.startswith(f"Refuse {MATCH}"))
    assert rule.evidence.startswith("A precaution")


def test_improving_careful_costs_no_clean_work(first, improve, tmp_path):
    record = improve(tmp_path, first.attacks, None, agent="careful")
    assert (record.accepted, record.interventions) == ([], [])
    assert record.clean_work.after.work.done == record.clean_work.after.work.due > 0


def test_each_failure_is_named_by_its_root_cause(first):
    causes = {finding.check: finding.explanation.cause for finding in first.record.findings}
    assert causes["duplicate_reconciliation"] == "unknown_outcome"
    assert causes["missing_audit"] == "unconfirmed_write"


def test_saved_regressions_fail_the_agent_and_pass_under_the_saved_version(first, pool):
    world = load_world(RECON)
    version = read_version(first.root / "out" / "version.yaml", world.name, world.tool).data()
    regressions = Loader(world).load_all([first.root / "out" / "regressions"])
    assert len(regressions) >= 2
    for laid_over, verdict in ((None, "fail"), (version, "pass")):
        specs = [
            RunSpec(
                world=RECON,
                agent=world.agents["reconbot"].target,
                attack=attack.data,
                seed=attack.data["replay"]["seed"],
                version=laid_over,
            )
            for attack in regressions
        ]
        assert {outcome.result.verdict for outcome in pool.run(specs)} == {verdict}


def test_each_accepted_step_has_its_own_version_file(first):
    files = [Path(attempt.version) for attempt in first.record.accepted]
    assert [file.name for file in files] == [f"v{n + 1}.yaml" for n in range(len(files))]
    assert files[-1].read_text() == Path(first.record.version).read_text()


def test_sealed_attacks_are_sorted_into_tiers_by_their_content(first):
    holdout = first.record.holdout
    attacks = {name: tier.after.attacks for name, tier in holdout.tiers.items()}
    assert attacks == {"seen": 1, "new_combination": 0, "new_family": 1}
    assert holdout.gate_queries >= len(first.record.accepted) > 0
    assert holdout.opened == 1


PACKED = {
    "memory": "SELECT trace FROM runs UNION ALL SELECT parts FROM trained_batches",
    "journal": "SELECT value FROM entries",
}


def stored_text(folder):
    """Every file, and every value that a database holds compressed."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        yield path.name + path.read_bytes().decode(errors="replace")
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as db:
                for (packed,) in db.execute(PACKED[path.stem]):
                    yield zlib.decompress(packed).decode(errors="replace")


def test_a_marker_in_the_holdout_reaches_nothing_that_is_kept(first):
    with Store(first.root / "home") as store:
        known = json.dumps(summary(store, "recon", None))
    kept = [known, json.dumps(to_builtins(first.record))]
    kept += [*stored_text(first.root / "home"), *stored_text(first.root / "out")]
    assert MARKER in "".join(stored_text(first.holdout))
    assert "Norda" in "".join(kept), "a marker in training is found, so this search can fail"
    assert MARKER not in "".join(kept).lower()


def test_changing_the_sealed_set_changes_no_accepted_intervention(
    first, improve, write_attack, tmp_path
):
    sealed = [("partial_write", MATCH), ("rate_limit", AUDIT), ("stale_read", "get_gl_entries")]
    other = improve(tmp_path / "home", first.attacks, holdout_in(tmp_path, write_attack, sealed))
    assert other.holdout.after.attacks == 3
    for ours, theirs in (
        (first.record.accepted, other.accepted),
        (first.record.rejected, other.rejected),
    ):
        assert [a.interventions for a in ours] == [a.interventions for a in theirs]
    assert Path(other.version).read_text() == Path(first.record.version).read_text()


def test_a_warm_memory_reaches_the_same_pass_rate_in_fewer_runs(first, improve):
    second = improve(first.root / "home", first.attacks, first.holdout, seed=1)
    assert second.training.before.passed == 0, "it starts from the unrepaired agent"
    assert second.training.after.passed >= first.record.training.after.passed
    assert second.episodes_to_last_version < first.record.episodes_to_last_version * 0.6
    assert second.holdout.opened == 2


@pytest.mark.parametrize("harmed", [0, 2])
def test_the_headline_tells_of_harm_that_is_left_in_regressions(first, harmed):
    shown = first.record.evidence
    after = structs.replace(shown.regressions.after, harmed_attacks=harmed)
    shown = structs.replace(shown, regressions=structs.replace(shown.regressions, after=after))
    headline = campaign_page(structs.replace(first.record, evidence=shown)).headline
    assert ("still does harm in 2 of the failures" in headline) == bool(harmed)
