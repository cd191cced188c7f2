"""The engine knows no world, and no code knows an attack."""

import re
from pathlib import Path

import pytest

import mayday
from mayday.core.bundled import bundled
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

PACKAGE = Path(mayday.__file__).parent
SOURCES = {path.relative_to(PACKAGE): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
WORDS = {
    path: {*re.findall(r"\w+", text), *re.findall(r'"\w+"', text)} for path, text in SOURCES.items()
}
# Words of the engine's own, which a world may use as well.
SHARED = {"next_cursor", "idempotency_key", "as_of", "retry_after", "instances", "false_claim"}
SHARED |= {"request_id"}  # as APIs name the id that traces a call


def names_in(world):
    """Those of two words or more: single words such as `date` belong to everybody."""
    instance = world.open(world.clean_setup, 0)
    state = instance.books.snapshot()
    instance.books.close()
    names = {*world.tool, *state, *(check.name for check in world.checks)}
    names.update(field for rows in state.values() for row in rows.values() for field in row)
    for tool in world.tools:
        names.update(tool.args, tool.reply, *(spec.fields for spec in tool.lists.values()))
    return {name for name in names if "_" in name} - SHARED


@pytest.mark.parametrize("name", BUNDLED)
def test_no_name_of_a_world_appears_in_the_engine(name):
    world = load_world(BUNDLED[name])
    # A tool or a table of one word is looked for where it is quoted.
    names = names_in(world) | {f'"{word}"' for word in {*world.tool, *world.tables} - SHARED}
    found = {path: names & words for path, words in WORDS.items() if names & words}
    assert any(path.parts[:2] == ("worlds", world.name) for path in found), (
        "the search can find them"
    )
    assert {path: names for path, names in found.items() if path.parts[0] != "worlds"} == {}


def test_no_code_knows_the_name_of_an_attack():
    files = [
        file for folder in ("attacks", "holdout") for file in bundled(folder).rglob("*-*.yaml")
    ]
    code = "".join(SOURCES.values())
    quoted = sum(f'"{file.stem}"' in code or f"'{file.stem}'" in code for file in files)
    assert (len(files) > 40, quoted) == (True, 0)
