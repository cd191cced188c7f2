from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.runner.switchboard import MODEL_AGENT
from tests.llm.provider import Say
from tests.sdk.conftest import TILL

PAY = ("pay", {"bill_id": "b1", "cents": 100})


def retrying(body):
    turns = len(body["messages"]) // 2
    again = turns == 1 and "timeout" in str(body["messages"][-1])
    return Say([PAY if not turns or again else ("finish", {"message": "paid"})])


def test_a_models_run_is_compared_with_its_own_fault_free_runs(model_lab, provider, tmp_path):
    provider.brain = retrying
    (tmp_path / "till.py").write_text(TILL)
    lab = Lab(model_lab().pool, f"{tmp_path / 'till.py'}:world", MODEL_AGENT)
    attack = {"id": "lost", "faults": [{"kind": "timeout_after_commit", "tool": "pay"}]}
    ((result, trace),) = lab.traced([Case(Attack(attack), 0)], None)
    assert [violation.check for violation in result.violations] == ["extra_effect"]
    assert [len(reference_run.writes) for reference_run in trace.references] == [1, 1]
    assert sum(step.exchange is not None for step in trace.steps) == 3
