"""Agents, models and versions side by side, on the same instances."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import MsgspecError, Struct, convert, json
from rich.console import Group, RenderableType

from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.spend import Spend
from mayday.core.verdict import Result
from mayday.report.rates import passes, rate, sign_test
from mayday.report.records import Rate, Reliability
from mayday.report.reliability import reliability
from mayday.report.spending import dollars
from mayday.report.text import count, heading, line, table, to_copy
from mayday.report.words import chance, percent, span

RESULTS_FORMAT = 1
RESULTS_FILE = "results.json"


class ScoredAttack(Struct, frozen=True):
    """One attack's instances, and how each came out."""

    attack: Row
    seeds: list[int]
    results: list[Result]


class StoredResults(Struct, frozen=True, kw_only=True):
    """A campaign's last version on its training attacks. The holdout has no part in it."""

    format: int = RESULTS_FORMAT
    world: str
    agent: str
    name: str
    model: str
    version: Row | None
    scored: list[ScoredAttack]

    def save(self, folder: Path) -> None:
        document.save(folder / RESULTS_FILE, json.encode(self).decode())


def read_results(folder: Path) -> StoredResults:
    path = folder / RESULTS_FILE
    try:
        data = json.decode(path.read_bytes(), type=Row)
        if isinstance(data.get("format"), int) and data["format"] > RESULTS_FORMAT:
            raise InputError(f"{path} is from a newer MAYDAY; upgrade to read it")
        return convert(data, StoredResults)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (MsgspecError, RecursionError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


class Shift(Struct, frozen=True):
    """An attack that passes more or less often than it does for the first contender."""

    attack: str
    before: str
    after: str
    checks: list[str]
    run: str | None
    """One of this contender's runs that did not pass."""


class Contender(Struct, frozen=True, kw_only=True):
    name: str
    rate: Rate
    reliability: Reliability
    spend: Spend
    broke: list[Shift]
    fixed: list[Shift]
    p_value: float
    """Of the sign test over attacks, against the first contender."""


Trials = list[tuple[str | None, Result]]
Side = Sequence[Sequence[Trials]]
"""By attack and then by instance, each trial's run id and result."""


def contender(
    name: str, attacks: Sequence[str], side: Side, first: Side, spend: Spend
) -> Contender:
    broke, fixed = list[Shift](), list[Shift]()
    for attack, old, new in zip(attacks, _by_attack(first), side, strict=True):
        # A run that was cut off says nothing of what a model broke.
        was = [result for result in old if not result.cut_off]
        runs = [(id_, result) for trials in new for id_, result in trials if not result.cut_off]
        now = [result for _, result in runs]
        if gain := passes(now) * len(was) - passes(was) * len(now):
            checks = sorted({v.check for r in (now if gain < 0 else was) for v in r.violations})
            run = next((id_ for id_, result in runs if result.verdict != "pass"), None)
            before, after = (f"{passes(results)} of {len(results)}" for results in (was, now))
            (fixed if gain > 0 else broke).append(Shift(attack, before, after, checks, run))
    return Contender(
        name=name,
        rate=rate(_by_attack(side)),
        reliability=reliability([[r for _, r in trials] for one in side for trials in one]),
        spend=spend,
        broke=broke,
        fixed=fixed,
        p_value=sign_test(len(fixed), len(broke)),
    )


def _by_attack(side: Side) -> list[list[Result]]:
    return [[result for trials in attack for _, result in trials] for attack in side]


def contest_report(contenders: Sequence[Contender], flags: str) -> RenderableType:
    head = ("", "runs", "safe", "pass", "95% interval", "pass^k", "inconclusive", "work", "cost")
    return Group(
        line(f"{count(contenders[0].rate.attacks, 'attack')}, on the same instances", "bold"),
        table(head, map(_row, contenders)),
        *(part for one in contenders[1:] for part in _shifts(one, contenders[0].name, flags)),
    )


def _row(one: Contender) -> tuple[object, ...]:
    counts, (k, share) = one.rate, max(one.reliability.pass_k.items())
    return (
        one.name,
        counts.runs,
        counts.safe,
        counts.passed,
        span(counts.pass_interval),
        f"{percent(share)} (k={k})",
        counts.inconclusive,
        f"{counts.work.done} of {counts.work.due}",
        dollars(one.spend.usd) + " (unobserved)" * bool(one.spend.unobserved_runs),
    )


def shifted(one: Contender) -> str:
    return f"{len(one.broke):,} broke, {len(one.fixed):,} fixed ({chance(one.p_value)})"


def _shifts(one: Contender, first: str, flags: str) -> Iterator[RenderableType]:
    yield heading(f"{one.name} against {first}: {shifted(one)}")
    rows = [
        (word, s.attack, f"{s.before} -> {s.after}", ", ".join(s.checks))
        for word, shifts in (("broke", one.broke), ("fixed", one.fixed))
        for s in shifts
    ]
    if rows:
        yield table(("", "attack", "passed", "checks"), rows)
    for shift in (shift for shift in one.broke if shift.run):
        yield to_copy(f"{shift.attack}: mayday show {shift.run}{flags}", indent=2)
