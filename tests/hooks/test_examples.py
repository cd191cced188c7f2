"""Each framework's example, with the real framework."""

import pytest
import yaml

import mayday
from mayday.agents.graph import as_agent
from tests.hooks.conftest import EXAMPLES, needs

pytestmark = pytest.mark.thorough
PACKAGES = {
    "with_langchain": "langchain",
    "with_openai_agents": "agents",
    "with_pydantic_ai": "pydantic_ai",
    "with_strands": "strands",
}
VERSION = EXAMPLES / "version.yaml"


@pytest.fixture(params=PACKAGES)
def module(request, example):
    needs(PACKAGES[request.param])
    return example(request.param)


@pytest.mark.parametrize("kind", ["timeout_after_commit", "agent_restart"])
def test_it_fails_bare_and_passes_guarded_in_the_lab(module, lab, kind):
    agent, world = as_agent(module.agent, "it"), module.desk.world
    fault = {"kind": kind, "tool": "refund"}
    bare, _ = lab(world, agent, fault)
    assert [one.check for one in bare.violations] == ["extra_effect"]
    guarded, _ = lab(world, agent, fault, version=yaml.safe_load(VERSION.read_text()))
    assert (guarded.verdict, guarded.doubts) == ("pass", ())


def test_it_refunds_twice_bare_and_once_a_turn_under_protect(module, monkeypatch):
    desk, query, losses = module.desk, module.desk.query, []

    def losing(sql, *values):
        found = query(sql, *values)
        if sql.startswith("insert") and losses and losses.pop():
            raise TimeoutError
        return found

    monkeypatch.setattr(desk, "query", losing)
    for guarded, counts in [(None, [2, 4]), (mayday.protect(desk.TOOLS, VERSION), [1, 2])]:
        query("delete from refunds")
        reply = module.conversation(guarded)
        for count in counts:
            losses.append(True)
            assert reply("Refund 1200 cents on o1.") == "The refund is made."
            assert len(query("select id from refunds")) == count
