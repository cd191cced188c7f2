"""Finds the run that a command was given: in the home, or among the bundled recordings."""

from pathlib import Path

from msgspec import Struct, json
from msgspec.structs import replace

from mayday.core.bundled import bundled
from mayday.core.trace import Trace
from mayday.evaluator.evaluate import evaluate
from mayday.memory.store import Store
from mayday.runner.run import load_world


class _Recording(Struct):
    note: str
    trace: Trace
    """A world or an agent that is a file is named from the folder above the recordings."""


def recordings() -> dict[str, Path]:
    """Runs of a real model that come with MAYDAY, by name."""
    folders = bundled("examples"), bundled("simulator")
    return {path.stem: path for one in folders for path in sorted(one.glob("*/recordings/*.json"))}


def stored_id(given: str, home: Path) -> tuple[str, str]:
    """The id to look for in the home, and a recording's note. A recording is first put there."""
    if (path := recordings().get(given)) is None:
        return given, ""
    recording = json.decode(path.read_bytes(), type=_Recording)
    spec, folder = recording.trace.spec, path.parents[1]
    world, agent = (f"{folder / one}" if ".py:" in one else one for one in (spec.world, spec.agent))
    recording.trace.spec = replace(spec, world=world, agent=agent)
    result = evaluate(recording.trace, load_world(world))
    with Store(home) as store:
        return store.save_runs([(result, recording.trace)])[0], recording.note
