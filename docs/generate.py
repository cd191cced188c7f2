"""Writes reference.md from the code, with a list of the pages in reference/. Run `make docs`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from inspect import getdoc
from pathlib import Path
from typing import Any, get_args

import click

from mayday.analysis.explain import causes
from mayday.attack.vary import VARY_SCHEMA
from mayday.cli.main import COMMANDS, mayday
from mayday.core.schema import schema_of
from mayday.core.tools import Field
from mayday.evaluator.evaluate import checks_of
from mayday.evaluator.scorecard import WEIGHTS
from mayday.gateway.faults import ALL_KINDS
from mayday.gateway.faults.base import Fault
from mayday.interventions.rules.conditions import AnyCondition, Count, Days, Sum
from mayday.interventions.version import Operator
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED
from mayday.worlds.recon import models, tables

PAGE = Path(__file__).with_name("reference.md")


def reference() -> str:
    names = dict.fromkeys(load_world(target).name for target in BUNDLED.values())
    sections = [
        "# Reference\n\n`make docs` writes this page from the code. These pages hold the rest:",
        _written_pages(),
        *_commands(),
        *_attacks(),
        *_repairs(),
        *(part for name in names for part in _world(name)),
    ]
    return "\n\n".join(sections) + "\n"


def _written_pages() -> str:
    """A link to each hand-written page of the reference, with its sections."""
    rows = []
    for path in sorted(PAGE.with_suffix("").glob("*.md")):
        text = path.read_text("utf-8")
        title = text.partition("\n")[0].removeprefix("# ")
        sections = "; ".join(re.findall(r"^## (.*)", text, re.M))
        rows.append((f"[{title}](reference/{path.name})", sections))
    return _table(("page", "sections"), rows)


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cells(row: Sequence[object]) -> str:
        return " | ".join(" ".join(str(cell).split()).replace("|", r"\|") for cell in row)

    body = (f"| {cells(row)} |" for row in rows)
    return "\n".join([f"| {cells(head)} |", "|---" * len(head) + "|", *body])


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _leaves(name: str, command: click.Command | None) -> Iterator[tuple[str, click.Command]]:
    if isinstance(command, click.Group):
        for inner, leaf in command.commands.items():
            yield f"{name} {inner}", leaf
    elif command:
        yield name, command


def _commands() -> Iterator[str]:
    yield "## Commands\n\n`mayday COMMAND --help` explains each option."
    context, rows = click.Context(mayday), []
    for group in COMMANDS:
        for name, command in _leaves(group, mayday.get_command(context, group)):
            given = [p.human_readable_name for p in command.params if isinstance(p, click.Argument)]
            options = [p.opts[0] for p in command.params if isinstance(p, click.Option)]
            summary = (command.help or "").partition("\n\n")[0]
            rows.append((f"`{' '.join([name, *given])}`", summary, _code(options)))
    yield _table(("command", "job", "options"), rows)


def _settings(kind: Any, skipped: Iterable[str] = ()) -> str:
    told = []
    for name, schema in schema_of(kind)["properties"].items():
        choices = f" ({_code(schema['enum'])})" if "enum" in schema else ""
        if name not in skipped:
            told.append(f"`{name}`{choices}: {schema['description']}")
    return " ".join(told)


def _attacks() -> Iterator[str]:
    yield f"## Faults\n\nEvery fault takes these. {_settings(Fault)}"
    faults = (
        (f"`{name}`", kind.on, getdoc(kind), _settings(kind, Fault.__struct_fields__))
        for name, kind in ALL_KINDS.items()
    )
    yield _table(("kind", "on", "what happens", "settings"), faults)
    yield "## Variables"
    forms = VARY_SCHEMA["additionalProperties"]["properties"]
    yield _table(("form", "value"), ((f"`{n}`", form["description"]) for n, form in forms.items()))
    yield "## Score"
    yield _table(("part", "weight"), ((f"`{part}`", weight) for part, weight in WEIGHTS.items()))
    yield "## Root causes"
    rows = ((f"`{n}`", c["title"], _code(c.get("faults", ()))) for n, c in causes().items())
    yield _table(("cause", "meaning", "when the failure needs"), rows)


def _repairs() -> Iterator[str]:
    yield "## Operators\n\nWhat a version's `use` can name, from the agent's side inwards."
    operators = (
        (f"`{one.__struct_config__.tag}`", one.kind, getdoc(one), _code(one.__struct_fields__))
        for one in sorted(get_args(Operator), key=lambda one: one.depth)
    )
    yield _table(("operator", "kind", "what it does", "settings"), operators)
    yield (
        "### Conditions\n\nConditions are made of [terms](reference/guards.md#terms-of-a-rule). "
        "They are data, and never run as Python. A measure stands on either side of `compare`."
    )
    for heading, kinds in (
        (("check", "holds if", "settings"), get_args(AnyCondition)),
        (("take", "measures", "settings"), (Sum, Count, Days)),
    ):
        rows = (
            (f"`{one.__struct_config__.tag}`", getdoc(one), _code(one.__struct_fields__))
            for one in kinds
        )
        yield _table(heading, rows)


def _shape(fields: Mapping[str, Field]) -> str:
    return ", ".join(
        name + "?" * field.optional + f": [{{{_shape(field.fields)}}}]" * bool(field.fields)
        for name, field in fields.items()
    )


def _world(name: str) -> Iterator[str]:
    world = load_world(BUNDLED[name])
    yield f"## The {name} world"
    tools = (
        (f"`{tool.name}({_shape(tool.args)})`", tool.description, f"`{{{_shape(tool.reply)}}}`")
        for tool in world.tools
    )
    yield _table(("tool", "job", "reply"), tools)
    checks = checks_of(world).items()
    rows = ((f"`{n}`", "harm" * c.harm, c.aspect, getdoc(c.find)) for n, c in checks)
    yield _table(("check", "", "aspect", "what must hold"), rows)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
    tables.SQL_FILE.write_text(models.SQL, encoding="utf-8", newline="\n")
