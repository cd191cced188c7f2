"""Judges stored traces again, and compares with the stored results."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct, ValidationError, json
from sqlmodel import col, select

from mayday.core.errors import InputError
from mayday.core.formats import NewerFormat
from mayday.core.verdict import EDITION, Result
from mayday.core.world import World
from mayday.evaluator.evaluate import evaluate
from mayday.memory.store import Store, run_id
from mayday.memory.tables import CampaignRow, FindingRow, RunRow


class Problem(Struct, frozen=True):
    run: str
    reason: str


class Audit(Struct, frozen=True, kw_only=True):
    runs: int
    agreeing: int
    differing: list[Problem]
    unchecked: list[Problem]
    corrected: list[Problem]
    """Sound traces from an earlier release, whose verdict today's checks correct."""


class _Corrected(Exception):
    pass


class _Unchecked(Exception):
    pass


def audit(store: Store, prefixes: Sequence[str], load: Callable[[str], World]) -> Audit:
    """With no prefix: every stored run, and every run that a finding or a report points to."""
    worlds: dict[str, World | str] = {}

    def world_at(target: str) -> World:
        if target not in worlds:
            try:
                worlds[target] = load(target)
            except InputError as error:
                worlds[target] = str(error)
        if isinstance(world := worlds[target], str):
            raise _Unchecked(world)
        return world

    with store.reading() as session:
        verdicts = dict(session.exec(select(RunRow.id, RunRow.verdict)).all())
    ids = sorted({_whole(p, verdicts, store) for p in prefixes} or {*verdicts, *_cited(store)})
    if not ids:
        raise InputError(f"no run is stored in {store.name}; start with `mayday run`")
    differing, unchecked, corrected = [], [], []
    for run in ids:
        try:
            if reason := _difference(store, run, verdicts.get(run), world_at):
                differing.append(Problem(run, reason))
        except _Unchecked as error:
            unchecked.append(Problem(run, str(error)))
        except _Corrected as error:
            corrected.append(Problem(run, str(error)))
    agreeing = len(ids) - len(differing) - len(unchecked) - len(corrected)
    return Audit(
        runs=len(ids),
        agreeing=agreeing,
        differing=differing,
        unchecked=unchecked,
        corrected=corrected,
    )


def _whole(prefix: str, stored: dict[str, str], store: Store) -> str:
    found = [run for run in stored if run.startswith(prefix)]
    return found[0] if len(found) == 1 else store.load_run(prefix)[0]  # which says what is wrong


def _cited(store: Store) -> Iterator[str]:
    ended = select(CampaignRow.report).where(col(CampaignRow.report).is_not(None))
    with store.reading() as session:
        found, reports = session.exec(select(FindingRow.run)).all(), session.exec(ended).all()
    yield from found
    for finding in (one for report in reports if report for one in report.get("findings", ())):
        yield from filter(None, (finding.get("run"), finding.get("last_run")))


def _difference(
    store: Store, run: str, listed: str | None, world_at: Callable[[str], World]
) -> str | None:
    if listed is None:
        return "a finding points to it, but it is no longer stored"
    try:
        _, stored, trace = store.load_run(run)
    except NewerFormat as error:
        raise _Unchecked(str(error)) from None
    except (InputError, ValidationError, KeyError, TypeError, ValueError) as error:
        return f"it cannot be read: {error}"
    fresh = evaluate(trace, world_at(trace.spec.world))
    if trace.scrubbed and stored.verdict == listed:
        # It is no longer the trace that was judged, so only the verdict can be compared.
        if (fresh.verdict, fresh.safe) != (stored.verdict, stored.safe):
            raise _Unchecked(f"secrets were removed from it, and it is now judged {fresh.verdict}")
        return None
    if stored.edition < EDITION and stored.verdict == listed and run_id(fresh, trace) == run:
        if (was := _gist(stored)) != _gist(fresh):
            raise _Corrected(f"an earlier release judged it {was}; it is {_gist(fresh)}")
        return None
    if {stored.verdict, listed} != {fresh.verdict}:
        was = stored.verdict if stored.verdict != fresh.verdict else listed
        return f"it is stored as {was}, and is now judged {fresh.verdict}"
    if run_id(fresh, trace) != run:
        return "its trace is not the one that its id was made from"
    changed = [
        name
        for name in fresh.__struct_fields__
        if _plain(getattr(fresh, name)) != _plain(getattr(stored, name))
    ]
    return f"the verdict holds, but these have changed: {', '.join(changed)}" if changed else None


def _gist(result: Result) -> str:
    """What a result says, apart from its wording."""
    broken = ", ".join(sorted({violation.check for violation in result.violations}))
    return f"{result.verdict} ({broken})" if broken else result.verdict


def _plain(value: object) -> object:
    return json.decode(json.encode(value))
