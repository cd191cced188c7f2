"""Finds the run that a command was given: in the home, or among the bundled recordings."""

from pathlib import Path

from msgspec import Struct, json

from mayday.core.bundled import bundled
from mayday.core.trace import Trace
from mayday.evaluator.evaluate import evaluate
from mayday.memory.store import Store
from mayday.runner.run import load_world


class _Recording(Struct):
    note: str
    trace: Trace


def recordings() -> dict[str, Path]:
    """Runs of a real model that come with MAYDAY, by name."""
    return {path.stem: path for path in sorted(bundled("simulator").glob("*/recordings/*.json"))}


def stored_id(given: str, home: Path) -> tuple[str, str]:
    """The id to look for in the home, and a recording's note. A recording is first put there."""
    if (path := recordings().get(given)) is None:
        return given, ""
    recording = json.decode(path.read_bytes(), type=_Recording)
    result = evaluate(recording.trace, load_world(recording.trace.spec.world))
    with Store(home) as store:
        return store.save_runs([(result, recording.trace)])[0], recording.note
