"""The same tools in each of the three places where MAYDAY calls one."""

from itertools import count

import pytest

import mayday
from mayday.core.calls import Reply
from mayday.core.trace import RunSpec
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.version import Version, version_text
from mayday.recording import record
from mayday.runner import run as running


class Places:
    """Each method runs an agent on a world's tools."""

    def __init__(self, folder, monkeypatch):
        self._folder, self._monkeypatch, self._numbers = folder, monkeypatch, count()

    def path(self, suffix):
        return self._folder / f"{next(self._numbers)}{suffix}"

    def lab(self, world, agent, *faults):
        built = world.build()
        self._monkeypatch.setitem(running._LOADED, "world", built)
        spec = RunSpec(world="world", agent="", attack={"faults": list(faults)}, seed=1)
        return running.run(spec, stand_ins=(built, agent))

    def recording(self, world, agent):
        self.recorded = self.path(".jsonl")
        return record(agent, mayday.Task(world.task, (), world.context), world, self.recorded)

    def protected(self, world, *guards, tools=None, lookups=None, **settings):
        path, manifest = self.path(".yaml"), ToolManifest(world.build().tool)
        path.write_text(
            version_text(Version(lookups=lookups or {}).adding(guards), "A version", manifest)
        )
        return mayday.protect(tools or world, path, log=lambda record: None, **settings)

    def protect(self, world, agent):
        with self.protected(world).operation("one", context=world.context) as tools:
            agent(tools.task, tools)

    def replies(self, world, tool, /, **args):
        """What one call is told in the lab, in a recording and under `protect`."""
        told, doubts = [], []

        def agent(task, tools):
            try:
                told.append(Reply(tools.call(tool, **args)))
            except mayday.ToolError as error:
                doubts.append(error.in_doubt)
                told.append(Reply.failed(error.code, error.message, error.retry_after))

        for place in (self.lab, self.recording, self.protect):
            place(world, agent)
        assert doubts == [one.code in ("timeout", "server_error") for one in told if one.error]
        return told


@pytest.fixture
def places(tmp_path, monkeypatch):
    return Places(tmp_path, monkeypatch)


@pytest.fixture
def state():
    return {"payments": []}


@pytest.fixture
def world(state):
    return mayday.World("till", state, sandbox=True, task="Pay.")
