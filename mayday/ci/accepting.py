"""Gives regressions and exported tests a new `due`, and leaves the rest of each file as it is."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import ndiff
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mayday.attack.due import DUE, with_due
from mayday.attack.loader import Loader
from mayday.ci.export import literal
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.stored import attack_without_secrets
from mayday.core.trace import RunSpec
from mayday.core.world import World
from mayday.runner.pool import Pool

_DUE_BLOCK = re.compile(rf"^{DUE}:.*\n?(?:[ \t].*\n?|\n(?=[ \t]))*", re.MULTILINE)


class Accepted(Struct, frozen=True):
    path: str
    changed: bool
    no_longer_due: list[str]
    now_due: list[str]


@dataclass(frozen=True)
class Saved:
    path: Path
    attack: Row
    seed: int


def saved_in(paths: Sequence[Path], world: World) -> list[Saved]:
    """Of a folder, only the files that have a `due` already."""
    found = []
    for path in paths:
        tests = (
            sorted(path.rglob("test_*.py")) if path.is_dir() else [path] * (path.suffix == ".py")
        )
        saved = [one for test in tests if (one := _exported(test, required=test == path))]
        if path.suffix != ".py" and (not path.is_dir() or any(path.rglob("*.y*ml"))):
            for attack in Loader(world).load_all([path]):
                seed = (attack.data.get(DUE) or attack.data.get("replay", {})).get("seed", 0)
                saved.append(Saved(Path(attack.source), attack.data, seed))
        found += [one for one in saved if DUE in one.attack or not path.is_dir()]
    if not found:
        raise InputError("no file there records the work that is due; name a file to add that")
    return found


def accepted(saved: Saved, shared: RunSpec, pool: Pool, world: World) -> tuple[Accepted, str]:
    """What differs, and the file's new text, which is empty if nothing does."""
    bare = {key: part for key, part in saved.attack.items() if key != DUE}
    fault_free = {key: part for key, part in bare.items() if key != "faults"}
    (outcome,) = pool.run([replace(shared, attack=fault_free, seed=saved.seed)], "all")
    result, trace = outcome.result, outcome.trace
    assert trace, "it was asked for"
    if any(one.source != "agent" for one in trace.references):
        return Accepted(str(saved.path), False, [], []), ""  # its task lists the right calls
    if result.verdict != "pass" and not any(
        v.check.startswith("assertion") or v.harm for v in result.violations
    ):
        why = [*(violation.message for violation in result.violations), *result.doubts][0]
        raise InputError(f"{saved.path}: the run with no fault cannot be a reference: {why}")
    old: Row = saved.attack.get(DUE, {})
    new: Row = attack_without_secrets(with_due(bare, trace, world), trace).get(DUE, old)
    lines = list(ndiff(old.get("calls", []), new.get("calls", [])))
    gone, added = ([text[2:] for text in lines if text[0] == sign] for sign in "-+")
    text = "" if new == old else _rewritten(saved.path, new)
    return Accepted(str(saved.path), new != old, gone, added), text


def _rewritten(path: Path, due: Row) -> str:
    text = path.read_text("utf-8")
    if path.suffix == ".py":
        node = _case_in(text)
        assert node, "it has been read once"
        case = ast.literal_eval(node.value)
        case["attack"][DUE] = due
        lines = text.splitlines(keepends=True)
        lines[node.lineno - 1 : node.end_lineno] = [f"CASE = {literal(case)}\n"]
        return "".join(lines)
    rest = _DUE_BLOCK.sub("", text).rstrip("\n")
    if not re.search(r"^\w+:", rest, re.MULTILINE) or re.search(
        r"^(\{|\.\.\.)", rest, re.MULTILINE
    ):
        raise InputError(f"{path}: write the attack with each key at the start of a line")
    return f"{rest}\n{document.dump({DUE: due})}"


def _exported(path: Path, required: bool) -> Saved | None:
    try:
        node = _case_in(path.read_text("utf-8"))
        case = ast.literal_eval(node.value) if node else {}
    except (OSError, ValueError, SyntaxError, RecursionError) as error:
        if required:
            raise InputError(f"cannot read {path}: {error}") from None
        return None
    is_case = isinstance(case, dict) and isinstance(case.get("attack"), dict)
    if is_case and "calls" not in case and isinstance(case.get("seed"), int):
        return Saved(path, case["attack"], case["seed"])
    if required:
        raise InputError(f"{path} is no test of an agent that `mayday export` wrote")
    return None


def _case_in(source: str) -> ast.Assign | None:
    assigns = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    return next((node for node in assigns if ast.unparse(node.targets[0]) == "CASE"), None)
