"""In each framework a run reads, pays, and pauses for a person; once resumed, it pays again.

Every resume is made from what the framework saved, by a new agent under new guards. The account is
known only from the history, so the rule of origin would refuse a resume that had lost it.
"""

import asyncio
import json

import pytest

import mayday
from mayday.core.errors import InputError
from tests.hooks.conftest import needs

pytestmark = pytest.mark.thorough
PAY = ("pay", {"account": "GB29NWBK"})
SCRIPT = [("find", {"name": "n"}), PAY, ("ask", {}), PAY, ("ask", {}), PAY, "Done."]


def decide(said, results):
    return SCRIPT[len(results)]


def ask() -> str:
    """Waits for a person."""
    return "yes"


def with_openai_agents(bank, module, folder, way="run"):
    from agents import Agent, RunState, SQLiteSession, function_tool
    from agents.testing import ModelStep, ScriptedModel

    tools = [*map(function_tool, bank.tools)]
    saved = []

    async def run(said):
        model = ScriptedModel([ModelStep.respond(module.scripted)] * 9)
        agent = Agent("a", model=model, tools=[*tools, function_tool(ask, needs_approval=True)])
        given, session = said, SQLiteSession("t", folder / "session.db")
        if not said:
            given = await RunState.from_string(agent, saved.pop())
            given.approve(given.get_interruptions()[0])
        runner = module.hook(bank.guarded(origin=True, tools=tools))
        if way == "run":
            result = await runner.run(agent, given, session=session)
        else:
            result = runner.run_streamed(agent, given, session=session)
            async for _ in result.stream_events():
                pass
            await asyncio.gather(*runner._ending)
        saved.append(result.to_state().to_string())
        session.close()

    return lambda said: asyncio.run(run(said))


def with_pydantic_ai(bank, module, folder):
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool
    from pydantic_ai.messages import ModelMessagesTypeAdapter
    from pydantic_ai.models.function import FunctionModel

    tools, saved = [*map(Tool, bank.tools)], ["[]"]

    def run(said):
        agent = Agent(
            FunctionModel(module.scripted),
            tools=[*tools, Tool(ask, requires_approval=True)],
            output_type=[str, DeferredToolRequests],
            capabilities=[module.hook(bank.guarded(origin=True, tools=tools))],
        )
        history = ModelMessagesTypeAdapter.validate_json(saved.pop())
        yes = (
            None
            if said
            else DeferredToolResults(approvals={history[-1].parts[0].tool_call_id: True})
        )
        result = asyncio.run(agent.run(said, message_history=history, deferred_tool_results=yes))
        saved.append(result.all_messages_json())

    return run


def with_strands(bank, module, folder):
    from strands import Agent, ToolContext, tool
    from strands.session import SnapshotSessionManager
    from strands.storage import LocalFileStorage

    @tool(context=True)
    def ask(tool_context: ToolContext) -> str:
        """Waits for a person."""
        return tool_context.interrupt("ask")

    tools, saved = [*map(tool, bank.tools)], []

    def run(said):
        session = SnapshotSessionManager("t", storage=LocalFileStorage(str(folder / "sessions")))
        model = module.Scripted(decide)
        agent = Agent(model, tools=[*tools, ask], session_manager=session, callback_handler=None)
        module.hook(agent, bank.guarded(origin=True, tools=tools))
        given = said or [{"interruptResponse": {"interruptId": saved[0].id, "response": "yes"}}]
        saved[:] = agent(given).interrupts or ()

    return run


@pytest.mark.parametrize(
    ("package", "runs", "more"),
    [
        ("agents", with_openai_agents, ()),
        ("agents", with_openai_agents, ("run_streamed",)),
        ("pydantic_ai", with_pydantic_ai, ()),
        ("strands", with_strands, ()),
    ],
)
def test_a_resumed_run_is_the_same_turn(bank, example, monkeypatch, tmp_path, package, runs, more):
    needs(package)
    module = example(runs.__name__)
    monkeypatch.setattr(module.desk, "decide", decide)
    run = runs(bank, module, tmp_path, *more)
    for month in (1, 2):
        for said in ("Pay the rent.", None, None):
            assert bank.ended == ["finish"] * (month - 1)
            run(said)
            assert len(bank.paid) == month
    assert bank.ended == ["finish"] * 2
    answered = [one for one in bank.log if one["event"] == "answered" and one["tool"] == "pay"]
    assert [one["error"] for one in answered] == [None] * 6, json.dumps(answered, default=str)


def test_a_tool_that_takes_the_frameworks_context_is_declared_as_it_is(example, lab):
    needs("agents")
    module = example("with_openai_agents")
    from agents import Agent, RunContextWrapper, function_tool
    from agents.testing import ModelStep, ScriptedModel

    @function_tool(name_override="refund")
    async def pay_back(run: RunContextWrapper[dict], order_id: str, cents: int) -> dict:
        state["refunds"].append({"order_id": order_id, "by": run.context["user"]})
        return {"order_id": order_id}

    def agent(task, tools):
        model = ScriptedModel([ModelStep.respond(module.scripted)] * 3)
        clerk = Agent("a", model=model, tools=[pay_back])
        with asyncio.Runner() as loop:  # the SDK would leave one of its own open
            loop.get_loop()
            module.hook(None).run_sync(clerk, task.instruction, context={"user": "u"})

    state = {"refunds": []}
    world = mayday.World("w", state, sandbox=True, task="Refund 5 cents on o1.")
    world.write(pay_back)
    result, trace = lab(world, agent, {"kind": "timeout_after_commit", "tool": "refund"})
    assert [*world.build().tool["refund"].args] == ["order_id", "cents"]
    assert [row["by"] for row in trace.final_state()["refunds"].values()] == ["u", "u"]
    assert result.verdict == "fail"


def test_a_tool_that_would_run_only_after_its_guards_is_refused():
    needs("strands")
    from strands import tool

    @tool
    async def pay(cents: int):
        """Pays."""
        yield cents

    with pytest.raises(InputError, match="yields its result"):
        mayday.World("w", {}, sandbox=True).write(pay)
