"""Writes the recordings, the tasks and the attacks into a folder. It replaces nothing there."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import json

from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError, WorldError
from mayday.core.world import World
from mayday.ingest.attacks import attack_of, prose_of, story
from mayday.ingest.calls import Meanings
from mayday.ingest.recordings import NO_INSTRUCTION, recording_of, user_words
from mayday.ingest.runs import IngestedRun
from mayday.ingest.sandbox import AttackSandbox, Scene
from mayday.ingest.suspects import Suspect, suspects_in
from mayday.recording import file
from mayday.recording.records import Recording
from mayday.report.text import count
from mayday.sdk.task_files import MAX_LINES_BYTES, entries_of
from mayday.sdk.tasks import MAX_TURNS

RECORDINGS, TASKS, ATTACKS = "recordings", "tasks.jsonl", "attacks"
_KEPT = "it was there already and differs, so it is kept; delete it to have it written anew"
_COMMENT = "From a production trace. It is a suspect until `mayday run` has judged it by the state."


@dataclass(frozen=True)
class Listed:
    run: str
    tool: str
    kind: str
    story: str
    attack: Path | None
    """None if the world cannot take it."""


@dataclass(frozen=True)
class IngestedFiles:
    suspects: list[Listed]
    guessed_writes: list[str]
    guessed_reads: list[str]
    """These two are the tools that no world declares."""
    notes: list[str]


def write(runs: Sequence[IngestedRun], out: Path, world: World | None) -> IngestedFiles:
    declared = world.tool if world else {}
    meanings, folder = Meanings(declared), _Folder(out, AttackSandbox(world) if world else None)
    suspects = suspects_in(runs, meanings)
    by_cause: dict[str, list[Suspect]] = {}
    for suspect in suspects:
        by_cause.setdefault(suspect.cause.run.name, []).append(suspect)
    attacks: dict[int, Path | None] = {}
    for run in runs:
        caused = by_cause.get(run.name, [])
        attacks.update(zip(map(id, caused), folder.add(run, caused), strict=True))
    folder.save_tasks()
    guessed = sorted({step.call.tool for run in runs for step in run.steps} - declared.keys())
    return IngestedFiles(
        [
            Listed(one.write.run.name, one.write.call.tool, one.kind, story(one), attacks[id(one)])
            for one in suspects
        ],
        [tool for tool in guessed if meanings.writes(tool)],
        [tool for tool in guessed if not meanings.writes(tool)],
        list(folder.notes()),
    )


class _Folder:
    def __init__(self, out: Path, sandbox: AttackSandbox | None) -> None:
        self._out, self._sandbox = out, sandbox
        self._tasks: list[Row] = []
        self._problems: dict[str, list[str]] = {}
        self._earlier_text, self._earlier = "", dict[str, Row]()
        if os.path.exists(path := out / TASKS):
            self._earlier_text = document.text_of(path, MAX_LINES_BYTES).strip()
            entries = entries_of(path, Path()) if self._earlier_text else []
            tasks = (entry.data for entry in entries if isinstance(entry.data, dict))
            self._earlier = {str(task.get("id")): task for task in tasks}

    def add(self, run: IngestedRun, suspects: Sequence[Suspect]) -> list[Path | None]:
        """Gives the file of each suspect's attack."""
        recording, scene = recording_of(run), Scene()
        self._save(self._out / RECORDINGS / f"{run.name}.jsonl", file.text_of(recording))
        if self._sandbox:
            planted = (one for one in suspects if one.kind == "destination_from_prose")
            scene = self._sandbox.scene(
                run.name, recording, {prose_of(s, recording) for s in planted}
            )
        if scene.problem:
            self._note(f"the world refused the rows that were read: {scene.problem}", run.name)
        if recording.task.instruction == NO_INSTRUCTION:
            self._note("the user's request is not in the trace; write it into the task", run.name)
        turns = user_words(run)[1 : MAX_TURNS + 1] if run.words.user[1:] else []
        more = {"subjects": list(scene.subjects), "setup": scene.setup, "turns": turns}
        task = {"id": run.name, "instruction": recording.task.instruction}
        self._tasks.append(task | {key: value for key, value in more.items() if value})
        return [self._add_attack(suspect, recording, scene) for suspect in suspects]

    def _add_attack(self, suspect: Suspect, recording: Recording, scene: Scene) -> Path | None:
        run, sandbox = suspect.write.run.name, self._sandbox
        tool = sandbox.world.tool.get(suspect.cause.call.tool) if sandbox else None
        attack = attack_of(suspect, recording, scene, tool)
        name = f"{attack['family']}-{run}-{suspect.write.index + 1}"
        try:
            if sandbox:
                sandbox.check(attack, name)
        except WorldError:
            raise
        except InputError as error:
            self._note(f"no attack was written: {str(error).partition(': ')[2]}", run)
            return None
        path = self._out / ATTACKS / f"{name}.yaml"
        self._save(path, document.dump(attack, _COMMENT))
        return path

    def save_tasks(self) -> None:
        path = self._out / TASKS
        for task in self._tasks:
            if self._earlier.get(task["id"], task) != task:
                self._note(_KEPT, f"{path}: {task['id']}")
        new = [json.encode(t).decode() for t in self._tasks if t["id"] not in self._earlier]
        if new:
            document.save(path, "".join(f"{t}\n" for t in [self._earlier_text, *new] if t))

    def _save(self, path: Path, text: str) -> None:
        if not os.path.lexists(path):
            document.save(path, text)
        elif document.text_of(path, file.MAX_BYTES) != text:
            self._note(_KEPT, str(path))

    def _note(self, problem: str, where: str) -> None:
        self._problems.setdefault(problem, []).append(where)

    def notes(self) -> Iterator[str]:
        for problem, places in self._problems.items():
            others = f" and {count(len(places) - 1, 'other')}" if len(places) > 1 else ""
            yield f"{places[0]}{others}: {problem}"
