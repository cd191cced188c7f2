import asyncio
import subprocess
import sys
from contextlib import suppress

import pytest
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from mayday.hooks.langchain import hook
from tests.hooks.conftest import EXAMPLES

THREAD = {"configurable": {"thread_id": "t"}}
PAY = {"messages": [("user", "Pay GB29NWBK.")]}


def graph_of(node, state=MessagesState, **settings):
    return StateGraph(state).add_node("n", node).add_edge(START, "n").compile(**settings)


def paying(bank, pause=True):
    def node(state):
        bank.pay("GB29NWBK")
        if pause:
            interrupt("Go on?")

    return node


WAYS = {
    "invoke": lambda graph, given: graph.invoke(given, THREAD),
    "ainvoke": lambda graph, given: asyncio.run(graph.ainvoke(given, THREAD)),
    "stream": lambda graph, given: [*graph.with_config(THREAD).stream(given, stream_mode="custom")],
}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_a_resumed_node_pays_once_and_an_equal_request_pays_again(bank, way):
    graph = graph_of(paying(bank), checkpointer=InMemorySaver())
    for month in (1, 2):
        way(hook(graph, bank.guarded(origin=True)), PAY)
        assert bank.ended == ["finish"] * (month - 1)
        graph.update_state(THREAD, {"messages": [("ai", "Edited.")]}, as_node=START)
        way(hook(graph, bank.guarded(origin=True)), None)
        way(hook(graph, bank.guarded(origin=True)), Command(resume="yes"))
        assert (len(bank.paid), bank.ended) == (month, ["finish"] * month)


def test_a_graph_with_no_messages_is_resumed_after_a_crash(bank):
    def node(state):
        bank.pay("GB29NWBK")
        raise OSError

    graph = hook(graph_of(node, dict, checkpointer=InMemorySaver()), bank.guarded())
    for given, paid in [({"bill": 1}, 1), (None, 1), ({"bill": 1}, 2)]:
        with suppress(OSError):
            graph.invoke(given, THREAD)
        assert len(bank.paid) == paid
    assert bank.ended == ["abort"] * 3


def test_the_checkpointer_may_come_with_each_run(bank):
    graph = hook(graph_of(paying(bank)), bank.guarded())
    config = {"configurable": {"thread_id": 7, "__pregel_checkpointer": InMemorySaver()}}
    for given in (PAY, Command(resume="yes")):
        graph.invoke(given, config)
    assert (len(bank.paid), bank.ended) == (1, ["finish"])


def test_a_message_that_is_sent_again_under_its_id_is_the_same_turn(bank):
    graph = hook(graph_of(paying(bank, pause=False)), bank.guarded())
    for config, paid in [(THREAD, 1), (THREAD, 1), (None, 2), (None, 3)]:
        graph.invoke({"messages": [HumanMessage("Pay.", id="1")]}, config)
        assert len(bank.paid) == paid


def test_a_hooked_graph_is_resumed_as_a_node_of_another(bank):
    inner = hook(graph_of(paying(bank), dict), bank.guarded())
    outer = graph_of(inner, dict, checkpointer=InMemorySaver())
    for given, paid in [({"bill": 1}, 1), (Command(resume="yes"), 1), ({"bill": 1}, 2)]:
        outer.invoke(given, THREAD)
        assert len(bank.paid) == paid


def test_the_reader_of_a_stream_is_not_the_agent(bank):
    graph = hook(graph_of(paying(bank, pause=False)), bank.guarded())
    for _ in graph.stream(PAY):
        bank.pay("the reader's own")
    assert [bool(row["key"]) for row in bank.paid] == [True, False]


def test_a_tool_may_ask_for_approval_itself(bank):
    @tool
    def pay(account: str, key: str | None = None) -> dict:
        """Pays."""
        return bank.pay(account, key) if interrupt("Pay?") else {}

    graph = graph_of(lambda _: pay.invoke({"account": "a"}) and None, checkpointer=InMemorySaver())
    graph = hook(graph, bank.guarded(tools=[bank.find, pay]))
    assert (graph.invoke(PAY, THREAD)["__interrupt__"][0].value, bank.paid) == ("Pay?", [])
    graph.invoke(Command(resume=True), THREAD)
    assert len(bank.paid) == 1


@pytest.mark.thorough
@pytest.mark.parametrize(("version", "refunds"), [("", 2), (EXAMPLES / "version.yaml", 1)])
def test_the_example_is_resumed_in_a_new_process(example, monkeypatch, version, refunds):
    monkeypatch.setenv("DESK_BOOKS", "desk.db")
    monkeypatch.setenv("DESK_VERSION", str(version))
    example("resumed").main("t", "Refund 1200 cents on o1.")
    printed = subprocess.check_output([sys.executable, EXAMPLES / "resumed.py", "t", "--resume"])
    assert printed.decode() == f"refunds: {refunds}\n"
