import pytest

from mayday import ToolError, World, protect
from mayday.interventions.manifest import Manifest
from mayday.interventions.rules.conditions import Origin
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
    manifest = Manifest(world.build().tool, ())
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
