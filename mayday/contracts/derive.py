"""Derives a contract from recorded runs."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import networkx as nx
from msgspec.structs import replace

from mayday.contracts import contract as contracts
from mayday.contracts.contract import Contract, Edge
from mayday.core.calls import Call, Json
from mayday.core.errors import InputError
from mayday.core.secrets import REMOVED
from mayday.core.trace import Step, Trace
from mayday.recording.file import load
from mayday.recording.records import Recording

Paths = Iterable[str | os.PathLike[str]]

_WORD = re.compile(r"\w+(?:[-.@]\w+)*")
_MIN_TEXT = 3
_MIN_NUMBER = 100
"""Shorter and smaller values recur by chance, and show no flow of data."""


def derive(recordings: Paths, out: str | os.PathLike[str]) -> Contract:
    """Write the contract that these files or folders of recordings show.

    If `out` exists, its `forbids` and `ignores` are kept, and with no recordings its own are used.
    """
    path = Path(out)
    before = contracts.read(path) if path.exists() else Contract()
    files = files_in(recordings) or files_in(path.parent / name for name in before.recordings)
    if not files:
        raise InputError("name the recordings to derive from; `mayday record` makes them")
    runs = [finished(file) for file in files]
    banned = {ban.tool for ban in before.bans if not ban.args}
    used = [{step.asked.tool for step in tool_steps(run)} - banned for run in runs]
    every, some = set.intersection(*used), set.union(*used)
    if not some:
        raise InputError("these recordings hold no call of a tool, so they show no contract")
    names = (Path(os.path.relpath(file, path.parent)).as_posix() for file in files)
    made = replace(
        before,
        recordings=tuple(sorted(names)),
        requires=tuple(sorted(every)),
        for_each_subject=tuple(tool for tool in sorted(every) if _for_each_subject(tool, runs)),
        permits=tuple(sorted(some - every)),
        order=_order(runs, some),
    )
    contracts.save(made, path)
    return made


def files_in(paths: Paths) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        found = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} holds no recording; their names end in .jsonl")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def finished(file: Path) -> Recording:
    run = load(file)
    if run.ending.kind != "finished":
        raise InputError(f"{file}: this run did not finish ({run.ending.detail}); leave it out")
    return run


def tool_steps(run: Trace) -> list[Step]:
    return [step for step in run.steps if step.kind == "tool"]


def unnamed(subjects: Iterable[str], tool: str, calls: Iterable[Call]) -> list[str]:
    """The subjects that no call of this tool names."""
    named = {str(leaf) for call in calls if call.tool == tool for leaf in _leaves(call.args)}
    return [subject for subject in subjects if subject not in named]


def _for_each_subject(tool: str, runs: Sequence[Trace]) -> bool:
    return any(len(run.task.subjects) > 1 for run in runs) and not any(
        unnamed(run.task.subjects, tool, (step.asked for step in tool_steps(run))) for run in runs
    )


def _order(runs: Sequence[Trace], tools: set[str]) -> tuple[Edge, ...]:
    """An edge holds if the first call of `then`, in each run that has one, used `first`'s data."""
    sources: dict[str, set[str]] = {}
    for run in runs:
        flows = _flows(run)
        for tool in flows:
            earlier = nx.ancestors(flows, tool)
            sources[tool] = sources.get(tool, earlier) & earlier
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_edges_from((first, then) for then in tools for first in sources[then] & tools)
    return tuple(sorted(Edge(*pair) for pair in nx.transitive_reduction(graph).edges))


def _flows(run: Trace) -> "nx.DiGraph[str]":
    """A value flows from the tool that was first to tell it, unless the agent had it already."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    task = run.task
    told_by = dict.fromkeys(_mentioned([task.instruction, list(task.subjects), task.context]), "")
    steps = tool_steps(run)
    moments = [(e.began, False, e) for e in steps] + [(e.ended, True, e) for e in steps if e.told]
    for _, is_reply, step in sorted(moments, key=lambda moment: moment[0]):
        tool = step.asked.tool
        if is_reply and step.told:
            for value in _telling(step.told.value):
                told_by.setdefault(value, tool)
            continue
        mentioned = _mentioned(step.asked.args)
        if tool not in graph:
            graph.add_node(tool)
            graph.add_edges_from((told_by[v], tool) for v in mentioned if told_by.get(v))
        for value in mentioned:
            told_by.setdefault(value, "")
    return graph


def _leaves(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _telling(value: Json) -> set[str]:
    """A reply's values that could not be guessed, and the ids and versions in its prose."""
    found = set()
    for leaf in _leaves(value):
        if isinstance(leaf, str) and len(leaf) >= _MIN_TEXT and leaf != REMOVED:
            found |= {leaf, *_codes(leaf)}
        elif type(leaf) in (int, float) and abs(leaf) >= _MIN_NUMBER:
            found.add(str(leaf))
    return found


def _mentioned(value: Json) -> set[str]:
    """Plain words in prose are left out: an "open" in a title comes from no `status`."""
    leaves = [str(leaf) for leaf in _leaves(value)]
    return {*leaves, *(code for leaf in leaves for code in _codes(leaf))}


def _codes(text: str) -> list[str]:
    words = _WORD.findall(text)
    return [word for word in words if len(word) >= _MIN_TEXT and any(map(str.isdigit, word))]
