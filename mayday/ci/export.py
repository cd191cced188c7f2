"""Writes a run as a pytest file. All that came from the run stands in it as a Python literal."""

import os
import re
from pathlib import Path

from msgspec import to_builtins
from msgspec.structs import replace

from mayday.core.books_file import BooksFile, laid_over
from mayday.core.calls import Json, Row
from mayday.core.trace import RunSpec
from mayday.core.verdict import Violation

EXPORT_FORMAT = 1
_WIDTH = 88

_AGENT_TEST = '''"""A run exported by MAYDAY. It fails until the agent passes this attack."""

CASE = {case}


def {name}(mayday_case):
    # To try a repair, add version="version.yaml"; paths start from this file's folder.
    mayday_case.passes(CASE, agent={agent})
'''
_CALLS_TEST = '''"""A failure exported by MAYDAY, cut down to the recorded calls that it needs.

The calls are played with no agent and no model. The test fails until a version stops the violation.
"""

CASE = {case}


def {name}(mayday_case):
    # To try a repair, add version="version.yaml"; paths start from this file's folder.
    mayday_case.prevents(CASE)
'''


def name_for(spec: RunSpec, run_id: str) -> str:
    words = re.sub("[^a-z0-9]+", "_", str(spec.attack["id"]).lower()).strip("_")[:60]
    return "_".join(filter(None, ("test", words, run_id[:6])))


def agent_test(name: str, spec: RunSpec, world: str, agent: str, folder: Path) -> str:
    case = literal(_case(spec, world, folder))
    return _AGENT_TEST.format(case=case, name=name, agent=literal(_relative(agent, folder)))


def calls_test(name: str, spec: RunSpec, world: str, violation: Violation, folder: Path) -> str:
    case = _case(spec, world, folder)
    case |= {"check": violation.check, "subject": violation.subject}
    case |= {"ending": spec.script_ending.kind} if spec.script_ending else {}
    case["calls"] = to_builtins(spec.script)
    case |= (
        {"fault_free_runs": to_builtins(spec.script_references)} if spec.script_references else {}
    )
    return _CALLS_TEST.format(case=literal(case), name=name)


def _case(spec: RunSpec, world: str, folder: Path) -> Row:
    case = {"format": EXPORT_FORMAT, "world": _relative(world, folder), "seed": spec.seed}
    attack = spec.attack
    if books := BooksFile.of(attack):
        attack = laid_over(attack, replace(books, path=_path_from(folder, books.path)))
    return case | {"attack": attack} | ({"version": spec.version} if spec.version else {})


def _relative(target: str, folder: Path) -> str:
    place, _, name = target.rpartition(":")
    if target.startswith("cmd:") or not place.endswith(".py"):
        return target
    return f"{_path_from(folder, place)}:{name}"


def _path_from(folder: Path, path: str) -> str:
    """So that the test still runs from another checkout."""
    return os.path.relpath(path, folder.resolve()).replace(os.sep, "/")


def literal(value: Json, depth: int = 0) -> str:
    if isinstance(value, dict):
        parts = [f"{literal(key)}: {literal(item, depth + 1)}" for key, item in value.items()]
        opening, closing = "{}"
    elif isinstance(value, list | tuple):
        parts = [literal(item, depth + 1) for item in value]
        opening, closing = "[]"
    else:
        text = repr(value)
        return f'"{text[1:-1]}"' if text.startswith("'") and '"' not in text else text
    flat, margin = ", ".join(parts), "    " * depth
    if "\n" not in flat and len(margin + flat) <= _WIDTH - 20:
        return opening + flat + closing
    return opening + "".join(f"\n{margin}    {part}," for part in parts) + f"\n{margin}{closing}"
