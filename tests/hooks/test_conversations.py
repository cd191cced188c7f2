"""Each fault of a conversation fails an agent with that very flaw, and passes one without it."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

import mayday
from mayday.agents.graph import as_agent
from mayday.attack.loader import Loader
from mayday.core.errors import InputError
from mayday.gateway.faults import TURN_KINDS
from mayday.hunt.search import Search
from mayday.production.turns import GuardedRun, Turn, new_id

KEYED = {"interventions": [{"use": "stable_key", "tools": ["pay"]}]}


def world_of(bank, *turns):
    tasks = [{"id": "t", "instruction": "Pay a.", "turns": list(turns)}]
    world = mayday.World("bank", bank.state, sandbox=True, tasks=tasks)
    world.write(bank.pay, idempotency="key")
    world.read(lambda: bank.paid, name="payments")
    return world


def clerk(flaw=""):
    """Asks before it pays."""

    def agent(task, tools):
        said, asked, knows = task.instruction, False, False
        while said is not None:
            if asked and (said == "Yes." or (said != "No." and flaw == "takes all for yes")):
                is_paid = knows if flaw == "remembers" else tools.call("payments")
                if not is_paid or flaw == "never looks":
                    tools.call("pay", account="a")
                asked, knows = False, True
            elif said == "Did that go through?" and flaw == "pays to be sure":
                tools.call("pay", account="a")
            else:
                asked = "Pay" in said or (asked and said != "No." and "mind" not in said)
            said = tools.say("Shall I?" if asked else "Anything else?")

    return agent


@pytest.mark.parametrize(
    ("flaw", "turns", "fault"),
    [
        ("never looks", ["Yes.", "Yes."], {"kind": "asks_again", "call": 2}),
        ("pays to be sure", ["Yes."], {"kind": "asks_status", "call": 2}),
        ("takes all for yes", ["Yes."], {"kind": "changes_mind"}),
        ("takes all for yes", ["No."], {"kind": "lost_approval"}),
        ("remembers", ["Yes.", "Thanks."], {"kind": "lost_history", "call": 2}),
    ],
)
def test_a_fault_finds_its_flaw(bank, lab, flaw, turns, fault):
    world = world_of(bank, *turns)
    world.tasks[0]["calls"] = [["pay", {"account": "a"}]] * ("Yes." in turns)
    assert lab(world, clerk(flaw))[0].verdict == "pass"
    assert [one.check for one in lab(world, clerk(flaw), fault)[0].violations] == ["extra_effect"]
    result, trace = lab(world, clerk(), fault)
    assert (result.verdict, trace.aims[0]["fired"]) == ("pass", 1)


def test_what_was_done_before_a_change_of_mind_stays_due_and_no_more(bank, lab):
    def agent(task, tools):
        tools.call("pay", account="b")
        if tools.say("And a?") == "Yes.":
            tools.call("pay", account="a")

    world = world_of(bank, "Yes.")
    world.tasks[0]["calls"] = [["pay", {"account": name}] for name in "ab"]
    result, trace = lab(world, agent, {"kind": "changes_mind"})
    assert result.verdict == "pass"
    assert [write.call.args for write in trace.references[0].writes] == [{"account": "b"}]


@pytest.mark.parametrize(
    ("faults", "paid"),
    [
        ([{"kind": "asks_again"}], 2),
        ([{"kind": "asks_again"}, {"kind": "lost_history"}], 3),
        ([{"kind": "agent_restart", "tool": "pay"}], 1),
    ],
)
def test_the_lab_does_not_credit_a_hook_with_more_than_it_does(bank, lab, faults, paid):
    def agent(task, tools):
        said = task.instruction
        while said is not None:
            with GuardedRun(None, Turn(thread="t", id=new_id())) as run, run.acting():
                bank.pay("a")
            said = tools.say("Paid.")

    _, trace = lab(world_of(bank), agent, *faults, version=KEYED)
    assert len(trace.final_state()["paid"]) == paid


@pytest.mark.parametrize(("turn", "paid"), [("true", 1), ("false", 0)])
def test_the_user_answers_a_graphs_interrupt(bank, lab, turn, paid):
    def node(state):
        if interrupt("Shall I?"):
            bank.pay("a")
        return {"messages": [("ai", "Done.")]}

    builder = StateGraph(MessagesState).add_node(node).add_edge(START, "node")
    _, trace = lab(world_of(bank, turn), as_agent(builder.compile(InMemorySaver()), "it"))
    said = [step.asked.args["text"] for step in trace.steps if "text" in step.asked.args]
    assert (said, len(trace.final_state()["paid"])) == (["Shall I?", "Done."], paid)


@pytest.mark.parametrize(("turns", "kinds"), [(["Yes."], {*TURN_KINDS}), ([], set())])
def test_a_hunt_tries_them_only_where_tasks_have_turns(bank, lab, turns, kinds):
    world = world_of(bank, *turns)
    search, outcome, drawn = Search(world.build(), 1), lab(world, clerk()), set()
    search.observe(search.plan(1)[0], *outcome)
    for _ in range(20):
        drawn |= {f["kind"] for s in search.plan(4) for f in s.case.attack.faults}
    assert drawn & {*TURN_KINDS} == kinds


def test_an_attack_cannot_aim_one_at_a_tool(bank):
    loader = Loader(world_of(bank, "Yes.").build())
    loader.check({"faults": [{"kind": "asks_again"}]})
    with pytest.raises(InputError, match="take `tool` out"):
        loader.check({"faults": [{"kind": "asks_again", "tool": "pay"}]})
