"""A version: a file of interventions, laid over an unchanged agent."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, ValidationError, convert, json
from msgspec.structs import replace

from mayday.core import document
from mayday.core.calls import Json, Row, copied
from mayday.core.errors import InputError, Where, unknown
from mayday.core.schema import Validator, schema_of, typed
from mayday.core.tools import Tool
from mayday.interventions import advice, reads, writes
from mayday.interventions.desk import instead, workflow
from mayday.interventions.lookups import ITSELF, Lookup, Lookups
from mayday.interventions.manifest import MANIFEST_SCHEMA, Manifest, manifest_from
from mayday.interventions.rules import policy
from mayday.interventions.rules.earlier import translated

VERSION_FORMAT = 2
"""Format 1 has the same keys. Its guards were more lenient in the lab than in production."""

Operator = (
    advice.Prompt
    | advice.Lesson
    | reads.Hide
    | reads.Withhold
    | reads.ReadTwice
    | reads.Reread
    | reads.DropDuplicates
    | reads.ReadAllPages
    | reads.RetryRead
    | workflow.CheckFinish
    | workflow.Once
    | policy.Require
    | instead.Instead
    | policy.Route
    | workflow.FollowUp
    | writes.RetryWrite
    | writes.LookBeforeRetry
    | writes.StableKey
)


class Version(Struct, frozen=True, kw_only=True):
    format: int = VERSION_FORMAT
    world: str = ""
    lookups: Lookups = {}
    interventions: tuple[Operator, ...] = ()

    def atoms(self) -> list[Operator]:
        """Its interventions, each on one tool."""
        return [replace(one, tools=(tool,)) for one in self.interventions for tool in one.tools]

    def adding(self, added: Iterable[Operator]) -> "Version":
        """An operator on a tool takes the place of the same operator there."""
        atoms = {
            (one.slot, tool): one for one in (*self.interventions, *added) for tool in one.tools
        }
        merged: dict[bytes, Operator] = {}
        for (_, tool), one in sorted(atoms.items(), key=lambda item: (item[1].depth, item[0])):
            alike = json.encode(replace(one, tools=()))
            so_far = merged[alike].tools if alike in merged else ()
            merged[alike] = replace(one, tools=(*so_far, tool))
        return replace(self, interventions=tuple(merged.values()))

    def fits(self, world: str, tools: Mapping[str, Tool]) -> bool:
        return not any(_misfits(self, world, tools))

    def data(self) -> Row:
        return dict(copied(self))


class Account(Struct, frozen=True, kw_only=True):
    """One intervention, in plain words."""

    does: str
    evidence: str
    extra_calls: float | None
    """The tool calls that it adds to a run on clean books, as a mean. None if not measured."""
    agent_calls: float | None
    """Those that the agent makes there."""
    runs: int

    @property
    def grounds(self) -> list[str]:
        if self.extra_calls is None:
            return [f"Evidence: {self.evidence}", "Cost: not measured."]
        cost = f"adds {self.extra_calls:g} calls to the agent's {self.agent_calls:g}"
        return [
            f"Evidence: {self.evidence}",
            f"Cost: {cost} (mean of {self.runs} clean runs).",
        ]


def version_from(data: Row) -> Version:
    return _decoded(json.encode(data))


@lru_cache(maxsize=16)
def _decoded(encoded: bytes) -> Version:
    return convert(_translated(json.decode(encoded)), Version)


def _translated(data: Json) -> Json:
    if not isinstance(data, dict) or not isinstance(every := data.get("interventions"), list):
        return data
    made = [translated(one, ("interventions", place)) for place, one in enumerate(every)]
    return {**data, "interventions": made}


def read_version(path: Path, world: str, tools: Mapping[str, Tool]) -> Row:
    """Refuses a version that does not fit the tools."""
    source = document.read(path)
    with source.located():
        version, _ = _parsed(source.data)
        for where, problem in _misfits(version, world, tools):
            raise InputError(problem, where)
    return version.data()


def read_standalone(path: Path) -> tuple[Version, Manifest]:
    """A version with what it says of its tools, for use where there is no world."""
    source = document.read(path)
    with source.located():
        version, carried = _parsed(source.data)
        manifest = manifest_from(carried)
        for where, problem in _misfits(version, version.world, manifest.tools):
            raise InputError(problem, where)
    return version, manifest


def _parsed(written: Json) -> tuple[Version, Row]:
    schema = schema_of(Version)
    schema["properties"] |= MANIFEST_SCHEMA
    data = typed(_translated(written), schema)
    number = data.get("format") if isinstance(data, dict) else None
    if isinstance(number, int) and number > VERSION_FORMAT:
        raise InputError("this version is from a newer MAYDAY; upgrade to use it", ("format",))
    Validator(schema).check(data)
    carried = {key: data.pop(key) for key in MANIFEST_SCHEMA if key in data}
    try:
        return replace(convert(data, Version), format=VERSION_FORMAT), carried
    except ValidationError as error:
        raise InputError(str(error)) from None


def version_text(
    version: Version, title: str, manifest: Manifest | None = None, accounts: Sequence[Account] = ()
) -> str:
    """YAML, with each intervention in plain words above it."""
    data = version.data()
    interventions = data.pop("interventions")
    text = document.dump(data, title)
    text += "interventions:\n" if interventions else "interventions: []\n"
    for place, (one, written) in enumerate(zip(version.interventions, interventions, strict=True)):
        told = f"{one.kind.capitalize()}. {one.describe()}".splitlines()
        told += accounts[place].grounds if accounts else []
        words = "\n".join(
            textwrap.fill(
                text, 94, subsequent_indent="    " * (text[0] == " "), break_on_hyphens=False
            )
            for text in told
        )
        comment = textwrap.indent(document.dump({}, words), "  ")
        text += comment + document.dump({"item": [written]}).partition("\n")[2]
    return text + (manifest.text() if manifest else "")


def _misfits(
    version: Version, world: str, tools: Mapping[str, Tool]
) -> Iterator[tuple[Where, str]]:
    if version.world not in ("", world):
        yield ("world",), f"this version is for the world {version.world!r}, not {world!r}"
    if problem := advice.too_much(version.interventions):
        yield ("interventions",), problem
    for name, lookup in version.lookups.items():
        if problem := _lookup_problem(name, lookup, tools):
            yield ("lookups", name), problem
    for place, one in enumerate(version.interventions):
        fitting = [name for name, tool in tools.items() if one.effect in ("any", tool.effect)]
        for name in one.tools:
            if name not in fitting:
                yield (
                    ("interventions", place, "tools"),
                    unknown(f"{one.effect} tool".removeprefix("any "), name, fitting),
                )
        yield from ((("interventions", place), p) for p in one.misfits(tools, version.lookups))


def _lookup_problem(name: str, lookup: Lookup, tools: Mapping[str, Tool]) -> str | None:
    for tool in (name, lookup.read):
        if tool not in tools:
            return unknown("tool", tool, tools)
    read = tools[lookup.read]
    if lookup.rows not in read.lists and not (lookup.rows == ITSELF and lookup.leaves):
        return unknown("list", lookup.rows, read.lists)
    if not lookup.among_others and not (lookup.by and lookup.subject):
        return "without `subject` and `by`, it needs `among_others: true`"
    wanted = (
        ("argument", filter(None, [lookup.subject, *lookup.same.values()]), tools[name].args),
        ("argument", filter(None, [lookup.by]), read.args),
        ("field", [*lookup.same, *lookup.settled, *lookup.leaves], lookup.spec(read).fields),
        ("field of `same`", filter(None, [lookup.outcome_in]), lookup.same),
    )
    return next(
        (unknown(what, n, known) for what, names, known in wanted for n in names if n not in known),
        None,
    )
