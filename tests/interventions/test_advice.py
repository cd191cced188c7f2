import pytest

from mayday.core import document
from mayday.core.errors import InputError
from mayday.core.trace import RunSpec
from mayday.interventions.advice import MAX_TEXT, MAX_TOTAL, Lesson, Prompt
from mayday.interventions.version import Version, read_version, version_text
from mayday.runner.run import load_world, run
from mayday.worlds import BUNDLED

RECON = BUNDLED["recon"]
WORLD = load_world(RECON)
MATCH, BANK = "create_reconciliation", "get_bank_transactions"
LOOK = Lesson(tools=(MATCH,), error="timeout", text="Look before you retry.")
HEARD = []


def listener(task, tools):
    HEARD.append(task.instruction)


def traced(*advice, faults=(), agent=WORLD.agents["reconbot"].target):
    attack, version = {"id": "a", "faults": list(faults)}, Version().adding(advice).data()
    return run(RunSpec(world=RECON, agent=agent, attack=attack, seed=0, version=version))


def test_prompts_reach_any_agent_through_its_task_and_add_up():
    one, two = (Prompt(tools=(MATCH,), text=text) for text in ("Use a key.", "Match once."))
    traced(one, two, one, agent=f"{__name__}:listener")
    assert HEARD[-1].count("Use a key.") == HEARD[-1].count("Match once.") == 1


def test_a_lesson_is_shown_with_its_error_and_with_no_other_reply():
    trace = traced(LOOK, faults=[{"kind": "timeout_before_commit", "tool": MATCH}])
    (shown,) = (step for step in trace.steps if LOOK.text in str(step.told))
    assert (shown.told.code, shown.notes[0].action) == ("timeout", "added")


@pytest.mark.parametrize(("equals", "shown"), [("false", ["Mind it."]), ("true", None)])
def test_a_lesson_is_shown_when_a_row_has_its_value(equals, shown):
    trace = traced(Lesson(tools=(BANK,), field="reconciled", equals=equals, text="Mind it."))
    assert next(s for s in trace.steps if s.asked.tool == BANK).told.value.get("lessons") == shown


def test_advice_survives_its_file(tmp_path):
    version = Version().adding([LOOK, Prompt(tools=(BANK, MATCH), text="No: #1 is 'text', 0012")])
    document.save(tmp_path / "v.yaml", version_text(version, "A version"))
    assert read_version(tmp_path / "v.yaml", "recon", WORLD.tool) == version


@pytest.mark.parametrize(
    ("advice", "told"),
    [
        ([Prompt(tools=(BANK,), text="x" * (MAX_TEXT + 1))], "one line"),
        ([Prompt(tools=(BANK,), text=f"{n}" * MAX_TEXT) for n in range(7)], f"{MAX_TOTAL:,}"),
        ([Prompt(tools=("nothing",), text="x")], "unknown tool"),
        ([Lesson(tools=(BANK,), text="x")], "either"),
        ([Lesson(tools=(BANK,), field="statsu", text="x")], "did you mean 'status'"),
    ],
)
def test_advice_that_is_too_long_or_fits_no_tool_is_refused(tmp_path, advice, told):
    document.save(tmp_path / "v.yaml", document.dump(Version().adding(advice).data()))
    with pytest.raises(InputError, match=told):
        read_version(tmp_path / "v.yaml", "recon", WORLD.tool)
