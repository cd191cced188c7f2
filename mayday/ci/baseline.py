"""A baseline: known failures that are waived for a while, each with its reason."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

from msgspec import Struct
from rich.console import Group, RenderableType

from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError, unknown
from mayday.core.schema import Validator, record, typed
from mayday.core.verdict import Verdict, Violation
from mayday.core.world import World
from mayday.report.page.batch import Batch, run_page
from mayday.report.page.parts import Page
from mayday.report.runs import Run
from mayday.report.text import heading, line

BASELINE_FORMAT = 1

_WORDS: Row = {"type": "string", "pattern": r"\S", "title": "some text"}
_FIELDS = dict.fromkeys(("attack", "check", "reason", "expires"), _WORDS)
_SCHEMA = record(
    {
        "format": {"type": "integer", "minimum": 1},
        "waivers": {"type": "array", "items": record(_FIELDS, tuple(_FIELDS))},
    },
    ("waivers",),
)


class Waiver(Struct, frozen=True):
    attack: str
    check: str
    reason: str
    expires: date
    """The last day on which it holds, in UTC."""

    def __str__(self) -> str:
        return f"{self.check} in {self.attack}"


@dataclass(frozen=True)
class Baseline:
    waivers: Sequence[Waiver] = ()
    today: date = date.min

    def covering(self, run: Run) -> list[Waiver]:
        """The waivers in force that this run uses."""
        found = {(run.spec.attack["id"], v.check) for v in run.result.violations}
        return [w for w in self.waivers if (w.attack, w.check) in found and w.expires >= self.today]

    def unwaived(self, run: Run) -> list[Violation]:
        waived = {waiver.check for waiver in self.covering(run)}
        return [violation for violation in run.result.violations if violation.check not in waived]

    def verdict(self, run: Run) -> Verdict:
        """What the run counts as at the gate. A waiver covers no doubt."""
        return "fail" if self.unwaived(run) else "inconclusive" if run.result.doubts else "pass"

    def standing(self, waiver: Waiver, runs: Sequence[Run]) -> str:
        """`used`, `expired`, `unneeded`, or `untested` where these runs cannot tell."""
        if waiver.expires < self.today:
            return "expired"
        own = [run for run in runs if run.spec.attack["id"] == waiver.attack]
        if any(waiver in self.covering(run) for run in own):
            return "used"
        return "unneeded" if own and not any(run.result.doubts for run in own) else "untested"

    def problems(self, runs: Sequence[Run]) -> Iterator[tuple[Waiver, str]]:
        """The waivers that fail the gate, each with what to do about it."""
        for waiver in self.waivers:
            standing = self.standing(waiver, runs)
            if standing == "expired":
                advice = f"expired on {waiver.expires}; mend the agent, or renew it"
                yield waiver, f"the waiver of {waiver} {advice}"
            elif standing == "unneeded":
                yield waiver, f"the waiver of {waiver} is no longer needed; remove it"

    def exit_status(self, runs: Sequence[Run]) -> int:
        verdicts = {self.verdict(run) for run in runs}
        if "fail" in verdicts or any(self.problems(runs)):
            return 1
        return 3 if "inconclusive" in verdicts else 0

    def json(self, runs: Sequence[Run]) -> Row:
        standings: dict[str, list[Waiver]] = {
            name: [] for name in ("used", "expired", "unneeded", "untested")
        }
        for waiver in self.waivers:
            standings[self.standing(waiver, runs)].append(waiver)
        new = dict.fromkeys((r.spec.attack["id"], v.check) for r in runs for v in self.unwaived(r))
        return {"new": [{"attack": attack, "check": check} for attack, check in new], **standings}

    def page(self, world: World, batch: Batch) -> Page:
        runs = batch.runs
        waivers = [
            f"{waiver}, until {waiver.expires} ({self.standing(waiver, runs)}): {waiver.reason}"
            for waiver in self.waivers
        ]
        waived = frozenset(r.id for r in runs if r.result.violations and not self.unwaived(r))
        problems = [f"The baseline is broken: {problem}." for _, problem in self.problems(runs)]
        return run_page(world, replace(batch, waivers=waivers, waived=waived), problems)

    def report(self, runs: Sequence[Run]) -> RenderableType:
        data = self.json(runs)
        told = [
            *((f"waived until {w.expires}: {w}: {w.reason}", "yellow") for w in data["used"]),
            *((f"not tested by these runs: the waiver of {w}", "dim") for w in data["untested"]),
            *((f"not waived: {new['check']} in {new['attack']}", "red") for new in data["new"]),
            *((problem, "red") for _, problem in self.problems(runs)),
        ]
        outcome = {0: "holds", 1: "is broken", 3: "is in doubt"}[self.exit_status(runs)]
        lines = (line(text, style, indent=2) for text, style in told)
        return Group(heading(f"The baseline {outcome}"), *lines)


def read_baseline(path: Path | None, checks: Collection[str]) -> Baseline:
    if path is None:
        return Baseline()
    source = document.read(path)
    waivers: dict[tuple[str, str], Waiver] = {}
    with source.located():
        data = typed(source.data, _SCHEMA)
        newest = data.get("format") if isinstance(data, dict) else None
        if isinstance(newest, int) and newest > BASELINE_FORMAT:
            raise InputError("this baseline is from a newer MAYDAY; upgrade to use it", ("format",))
        Validator(_SCHEMA).check(data)
        for place, entry in enumerate(data["waivers"]):
            where = ("waivers", place)
            if entry["check"] not in checks:
                raise InputError(unknown("check", entry["check"], checks), (*where, "check"))
            try:
                waiver = Waiver(**{**entry, "expires": date.fromisoformat(entry["expires"])})
            except ValueError:
                problem = f"expected a date such as 2027-03-31, not {entry['expires'][:40]!r}"
                raise InputError(problem, (*where, "expires")) from None
            if waivers.setdefault((waiver.attack, waiver.check), waiver) is not waiver:
                raise InputError(f"{waiver} is waived twice; remove one", where)
    return Baseline(list(waivers.values()), datetime.now(UTC).date())
