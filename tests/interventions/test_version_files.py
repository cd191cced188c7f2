import pytest

from mayday.core.errors import InputError
from mayday.interventions import reads, writes
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.version import Version, read_standalone, read_version, version_text
from mayday.worlds.recon.world import WORLD
from tests.interventions.test_policy_rules import RULE

MATCH = "create_reconciliation"


@pytest.fixture
def version(lookups):
    added = [
        RULE,
        reads.Hide(
            tools=("get_gl_entries",), unless={"status": ("posted",), "reconciled": (False,)}
        ),
        writes.LookBeforeRetry(tools=(MATCH,), confirm=True),
        writes.StableKey(tools=(MATCH,)),
        writes.StableKey(tools=("write_audit_event",)),
    ]
    return Version(world="recon", lookups=lookups).adding(added)


def read(tmp_path, text):
    (tmp_path / "v.yaml").write_text(text)
    return read_version(tmp_path / "v.yaml", "recon", WORLD.tool)


def test_a_version_reads_back_as_it_was_written(version, tmp_path):
    text = version_text(version, "A title")
    assert read(tmp_path, text) == version
    assert "# Policy rule. Refuse create_reconciliation" in text


def test_an_empty_version_reads_back(tmp_path):
    assert read(tmp_path, version_text(Version(), "Nothing")) == Version()


def test_one_operator_on_several_tools_is_one_entry(version):
    assert [one.tools for one in version.interventions if one.name == "stable_key"] == [
        (MATCH, "write_audit_event")
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 3", "format: 99", "from a newer MAYDAY"),
        ("world: recon", "world: fleet", "for the world 'fleet'"),
        ("use: stable_key", "use: stable_kee", "did you mean 'stable_key'"),
        ("tools: [get_gl_entries]", "tools: [get_gl_entry]", "did you mean 'get_gl_entries'"),
        ("tools: [get_gl_entries]", f"tools: [{MATCH}]", "unknown read tool"),
        ("rows: exceptions", "rows: exception", "did you mean 'exceptions'"),
        ("field: ledger_entry_ids.status", "field: ledger_entry_ids.state", "is no field"),
        ("check: no_rival", "check: __import__('os')", "unknown check"),
        ("read: search_accounting_policy", "read: gone", "no read gone"),
        ("confirm: true", "confirm: perhaps", "true or false"),
    ],
)
def test_a_version_that_does_not_fit_is_refused_with_its_line(version, tmp_path, old, new, message):
    text = version_text(version, "A title")
    assert old in text
    with pytest.raises(InputError, match=r"v\.yaml:\d+: ") as refusal:
        read(tmp_path, text.replace(old, new))
    assert message in str(refusal.value)


@pytest.fixture
def standalone(version):
    return version_text(version, "A title", ToolManifest(WORLD.tool, WORLD.outcomes))


def test_a_version_carries_its_tools(version, standalone, tmp_path):
    assert read(tmp_path, standalone) == version
    assert read_standalone(tmp_path / "v.yaml") == (
        version,
        ToolManifest(WORLD.tool, WORLD.outcomes),
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    idempotency: ", "    idempotancy: ", "did you mean 'idempotency'"),
        ("    idempotency: idempotency_key\n", "", "takes no idempotency key"),
        ("observed_at: as_of", "observed_at: at", "unknown field 'at'"),
        ("{type: money}", "{type: cash}", "'cash'"),
        ("{type: money}", "money", "expected a mapping"),
        ("effect: write", "effect: read", "unknown write tool"),
    ],
)
def test_a_wrong_description_of_the_tools_is_refused(standalone, tmp_path, old, new, message):
    assert old in standalone
    (tmp_path / "v.yaml").write_text(standalone.replace(old, new))
    with pytest.raises(InputError, match=r"v\.yaml:\d+: ") as refusal:
        read_standalone(tmp_path / "v.yaml")
    assert message in str(refusal.value)


def test_a_version_without_its_tools_cannot_stand_alone(version, tmp_path):
    (tmp_path / "v.yaml").write_text(version_text(version, "A title"))
    with pytest.raises(InputError, match="does not describe its tools"):
        read_standalone(tmp_path / "v.yaml")
