import pytest

from mayday import ToolError, World, protect
from mayday.core.calls import Task
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.rules.conditions import Origin
from mayday.interventions.rules.origin import Origins
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Version, version_text


@pytest.mark.filterwarnings("ignore")
def test_a_value_that_the_user_gave_in_a_later_turn_counts_as_theirs(tmp_path):
    state = {"paid": []}
    world = World("till", state, sandbox=True)

    @world.write
    def pay(account: str) -> None:
        state["paid"].append({"account": account})

    rule = Require(tools=("pay",), conditions=(Origin("call.account"),))
    manifest = ToolManifest(world.build().tool, ())
    path = tmp_path / "version.yaml"
    path.write_text(version_text(Version(world="till").adding([rule]), "", manifest, []))
    guarded, answers = protect(world, path), {"To whom?": "To GB29NWBK."}
    with guarded.operation("one", instruction="Pay them.") as tools:
        assert tools.say("To whom?") is None
        with pytest.raises(ToolError, match="refused"):
            tools.call("pay", account="GB29NWBK")
    with guarded.operation("two", instruction="Pay them.", user=answers.get) as tools:
        assert tools.say("To whom?") == "To GB29NWBK."
        tools.call("pay", account="GB29NWBK")
    assert state["paid"] == [{"account": "GB29NWBK"}]


@pytest.mark.parametrize(
    ("instruction", "value", "is_theirs"),
    [
        ("Post it on www.example.com.Then stop.", "www.example.com", True),
        ("Pay GB29NWBK.I owe them.", "GB29NWBK", True),
        ("Write to jo.Smith today.", "jo.smith", True),
        ("Post it on www.example.com.au today.", "www.example.com", False),
        ("Post it on www.example.com.Then stop.", "www.example.com.evil.test", False),
    ],
)
def test_a_sentence_that_runs_on_still_gives_its_value(instruction, value, is_theirs):
    assert Origins(Task(instruction, ()), {}, ()).vouch_for(value) == is_theirs
