"""A version: a file of interventions, laid over an unchanged agent."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path

from msgspec import UNSET, Struct, UnsetType, ValidationError, convert, json
from msgspec.structs import replace

from mayday.core import document
from mayday.core.calls import Json, Row, copied
from mayday.core.errors import InputError, Where, unknown
from mayday.core.schema import Validator, schema_of, typed
from mayday.core.tools import Tool
from mayday.interventions import advice, reads, writes
from mayday.interventions.assumptions import assumptions
from mayday.interventions.desk import instead, workflow
from mayday.interventions.fit import changed_tools
from mayday.interventions.lookups import Lookups, lookup_problem
from mayday.interventions.manifest import (
    MANIFEST_SCHEMA,
    ToolManifest,
    manifest_from,
    own_of,
    with_learned,
)
from mayday.interventions.rules import policy
from mayday.interventions.rules.earlier import translated
from mayday.interventions.writes import Traits

VERSION_FORMAT = 3
"""Formats 1 and 2 are read into this one. They go on sending the idempotency keys that they did."""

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
    | writes.HoldRepeats
    | writes.StableKey
)


class Version(Struct, frozen=True, kw_only=True):
    format: int = VERSION_FORMAT
    world: str = ""
    lookups: Lookups = {}
    writes: dict[str, Traits] = {}
    interventions: tuple[Operator, ...] = ()
    tools: Row | UnsetType = UNSET
    """What its file says of tools beyond the world's description. Unset, it is in no hash."""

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
        """As JSON, for a run's spec and for what is stored or hashed."""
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


def data_of(version: Version | None) -> Row | None:
    return version.data() if version else None


def version_from(data: Row) -> Version:
    return _decoded(json.encode(data))


@lru_cache(maxsize=16)
def _decoded(encoded: bytes) -> Version:
    return _upgraded(convert(_translated(json.decode(encoded)), Version))


def _translated(data: Json) -> Json:
    if not isinstance(data, dict) or not isinstance(every := data.get("interventions"), list):
        return data
    made = [translated(one, ("interventions", place)) for place, one in enumerate(every)]
    return {**data, "interventions": made}


def read_version(path: Path, world: str, tools: Mapping[str, Tool]) -> Version:
    """Refuses one that does not fit the tools. Those that only it describes come with it."""
    source = document.read(path)
    with source.located():
        version, carried = _parsed(source.data)
        described = manifest_from(carried).tools if carried.get("tools") else {}
        if version.world in ("", world) and (problems := list(changed_tools(described, tools))):
            raise InputError(does_not_fit(path, problems))
        learned = own_of(described, tools)
        for where, problem in _misfits(version, world, with_learned(tools, learned)):
            raise InputError(problem, where)
    return replace(version, tools=learned or UNSET)


def does_not_fit(path: str | PathLike[str], problems: Sequence[str]) -> str:
    mend = "To learn a version for the tools as they are now, run `mayday improve --out DIR` again."
    return "\n  ".join([f"{path} does not fit these tools:", *problems]) + f"\n{mend}"


def read_standalone(path: Path) -> tuple[Version, ToolManifest]:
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
        return _upgraded(convert({"format": 1, **data}, Version)), carried
    except ValidationError as error:
        raise InputError(str(error)) from None


def version_text(
    version: Version,
    title: str,
    manifest: ToolManifest | None = None,
    accounts: Sequence[Account] = (),
) -> str:
    """YAML, with each intervention in plain words above it."""
    data = replace(version, tools=UNSET).data()
    interventions = data.pop("interventions")
    data = {key: value for key, value in data.items() if value or key != "writes"}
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
    return text + (_assumed(version, manifest) + manifest.text() if manifest else "")


def _assumed(version: Version, manifest: ToolManifest) -> str:
    plans = writes.plans_of(version.interventions, version.lookups, version.writes, manifest.tools)
    told = [textwrap.fill(f"- {one}", 96, subsequent_indent="  ") for one in assumptions(plans)]
    return document.dump({}, "\n".join(["What it assumes of your server:", *told])) if told else ""


def _misfits(
    version: Version, world: str, tools: Mapping[str, Tool]
) -> Iterator[tuple[Where, str]]:
    if version.world not in ("", world):
        yield ("world",), f"this version is for the world {version.world!r}, not {world!r}"
    if problem := advice.too_much(version.interventions):
        yield ("interventions",), problem
    for name, lookup in version.lookups.items():
        if problem := lookup_problem(name, lookup, tools):
            yield ("lookups", name), problem
    for name in (name for name in version.writes if name not in tools):
        yield ("writes", name), unknown("tool", name, tools)
    for place, one in enumerate(version.interventions):
        fitting = [name for name, tool in tools.items() if one.effect in ("any", tool.effect)]
        for name in one.tools:
            if name not in fitting:
                yield (
                    ("interventions", place, "tools"),
                    unknown(f"{one.effect} tool".removeprefix("any "), name, fitting),
                )
        yield from ((("interventions", place), p) for p in one.misfits(tools, version.lookups))


def _upgraded(version: Version) -> Version:
    """Earlier formats took any flag that was constant in the sandbox for a sign of a whole write.

    Such a flag is kept only where all it can cause is a resend under the write's key.
    """
    if version.format >= VERSION_FORMAT:
        return version
    keyed = {name for one in version.atoms() if type(one) is writes.StableKey for name in one.tools}
    guarded = [one.tools[0] for one in version.atoms() if isinstance(one, writes.Safeguard)]
    lookups = {
        name: lookup if name in keyed and lookup.outcome else replace(lookup, settled={})
        for name, lookup in version.lookups.items()
    }
    traits = dict.fromkeys(guarded, Traits(old_keys=True))
    return replace(version, format=VERSION_FORMAT, lookups=lookups, writes=traits)
