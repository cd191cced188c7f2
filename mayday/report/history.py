"""Completes a campaign's record from its home: the findings' stored runs, and where files now are.

It works on the records of earlier releases too, which hold less.
"""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath

from msgspec.structs import replace

from mayday.analysis.explain import worst
from mayday.analysis.finding import shrunk_from
from mayday.attack.parts import fault_part
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.trace import Trace
from mayday.core.verdict import Result
from mayday.memory.store import Store
from mayday.report.records import (
    CampaignRecord,
    FindingRecord,
    History,
    RunOutcome,
    TrainingAttack,
)

_RUN_OPTIONS = ("world", "agent", "model", "base_url", "books")


def with_history(record: CampaignRecord, store: Store) -> CampaignRecord:
    """A finding whose run is lost or damaged stays as it is."""
    attacks = {one.id: one for one in record.evidence.attacks}

    def told(finding: FindingRecord) -> FindingRecord:
        with suppress(InputError):
            return replace(finding, history=finding.history or _history(finding, store, attacks))
        return finding

    record = replace(
        record, findings=list(map(told, record.findings)), server=list(map(told, record.server))
    )
    return record if record.run_options else _of_an_earlier_release(record, store)


def run_options(typed: Row, world: str, agent: str) -> list[str]:
    """What makes `mayday run` use the same world, agent, model and books as a campaign."""
    given = {"world": world, "agent": agent} | {k: v for k, v in typed.items() if v}
    if given.get("model") and not typed.get("agent"):
        del given["agent"]
    named = ((f"--{name.replace('_', '-')}", given.get(name)) for name in _RUN_OPTIONS)
    return [word for flag, value in named if value for word in (flag, str(value))]


def home_option(home: Path) -> str:
    return f" --home {shlex.quote(str(home))}"


def relocated(record: CampaignRecord, folder: Path) -> CampaignRecord:
    """With each path into the campaign's folder as it is now, since a home can be moved."""
    was = PurePath(record.report).parent

    def moved(path: str) -> str:
        return str(folder / PurePath(path).relative_to(was)) if was in Path(path).parents else path

    def finding(one: FindingRecord) -> FindingRecord:
        instances = [replace(alike, regression=moved(alike.regression)) for alike in one.instances]
        return replace(one, regression=moved(one.regression), instances=instances)

    return replace(
        record,
        report=moved(record.report),
        version=moved(record.version),
        accepted=[replace(a, version=a.version and moved(a.version)) for a in record.accepted],
        findings=list(map(finding, record.findings)),
        server=list(map(finding, record.server)),
    )


def fired(trace: Trace) -> list[str]:
    """Each fault that fired, as its kind on its tool."""
    aimed = [fault_part(aim) for aim in trace.aims if aim["fired"] and aim["tool"]]
    met = [f"{kind} on {one.call.tool}" for one in trace.effects() for kind in one.faults]
    kinds = {part.partition(" ")[0] for part in (*met, *aimed)}
    others = [fault_part(aim) for aim in trace.aims if aim["fired"] and aim["kind"] not in kinds]
    return list(dict.fromkeys([*met, *aimed, *others]))


def blamed_tools(result: Result, trace: Trace) -> list[str]:
    numbers = {number for one in result.violations for number in (one.act, *one.steps) if number}
    return sorted({step.asked.tool for n, step in enumerate(trace.steps, 1) if n in numbers})


def _history(
    finding: FindingRecord, store: Store, attacks: Mapping[str, TrainingAttack]
) -> History:
    def outcome(run: str | None) -> RunOutcome | None:
        with suppress(InputError):
            return _outcome(*store.load_run(run)[1:]) if run else None
        return None

    _, result, trace = store.load_run(finding.run)
    source, family = shrunk_from(trace.spec.attack), str(trace.spec.attack.get("family") or "")
    terms = [family, *blamed_tools(result, trace)]
    for alike in finding.instances[1:]:
        with suppress(InputError):
            other = store.load_run(alike.run)[2]
            origin = shrunk_from(other.spec.attack)
            terms += [origin, attacks[origin].description if origin in attacks else ""]
            terms += fired(other)
    return History(
        attack=source,
        description=attacks[source].description if source in attacks else "",
        hunted=family == "hunted" and source not in attacks,
        faults=fired(trace),
        terms=list(dict.fromkeys(filter(None, terms))),
        found=_outcome(result, trace),
        bare=outcome(finding.bare_run),
        last=outcome(finding.last_run),
    )


def _outcome(result: Result, trace: Trace) -> RunOutcome:
    violation = worst(result) if result.violations else None
    return RunOutcome(
        verdict=result.verdict,
        harmed=result.harmed,
        check=violation.check if violation else "",
        message=violation.message if violation else "; ".join(result.doubts),
        interventions=len((trace.spec.version or {}).get("interventions", ())),
    )


def _of_an_earlier_release(record: CampaignRecord, store: Store) -> CampaignRecord:
    """Its world and the names of its interventions are in any run of the last version."""
    world, names = record.world, []
    for finding in (*record.findings, *record.server)[:1]:
        with suppress(InputError):
            spec = store.load_run(finding.last_run or finding.run)[2].spec
            world = record.world if spec.world.startswith("mayday.worlds.") else spec.world
            names = [one["use"] for one in (spec.version or {}).get("interventions", ())]
            names = names if finding.last_run and len(names) == len(record.interventions) else []
    typed = {"model": record.model, "agent": "" if record.agent_label == "model" else record.agent}
    return replace(record, run_options=run_options(typed, world, ""), operators=names)
