"""The sealed set's results, attack by attack: kept as hashes and counts, and named on request."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from msgspec import Struct, convert

from mayday.analysis.lab import Case
from mayday.attack.loader import Attack, attack_files
from mayday.core import document
from mayday.core.errors import InputError
from mayday.core.seeds import content_hash
from mayday.core.verdict import Result
from mayday.memory import envelopes
from mayday.memory.store import Store
from mayday.report.rates import passes
from mayday.report.records import Revealed


class SealedResult(Struct, frozen=True, kw_only=True):
    key: str
    file: str
    """A hash of the attack's file, by which it is found again."""
    tier: str
    runs: int
    passed: tuple[int, int]
    safe: tuple[int, int]
    seed: int


class Envelope(Struct, frozen=True):
    folders: list[str] = []
    entries: list[SealedResult] = []


def entry(
    attack: Attack,
    tier: str,
    cases: Sequence[Case],
    before: Sequence[Result],
    after: Sequence[Result],
) -> SealedResult:
    worst = min(range(len(after)), key=lambda n: (after[n].safe, after[n].verdict == "pass"))
    return SealedResult(
        key=content_hash(attack.fingerprint)[:16],
        file=_file_hash(Path(attack.source)),
        tier=tier,
        runs=len(after),
        passed=(passes(before), passes(after)),
        safe=(sum(result.safe for result in before), sum(result.safe for result in after)),
        seed=cases[worst].seed,
    )


def folders(holdout: Path | None, attacks: Sequence[Attack]) -> list[str]:
    """With no holdout, the folders of both sides, so that they do not tell which was put aside."""
    places = [holdout / "sealed"] if holdout else [Path(attack.source).parent for attack in attacks]
    return sorted(set(map(os.path.abspath, places)))


def reveal(store: Store, campaign: str) -> list[Revealed]:
    """Worst first. Nothing is run again: the names come from the files, where they still are."""
    envelope = convert(envelopes.reveal(store, campaign), Envelope)
    files = {_file_hash(file): file for file in _files(envelope.folders)}
    told = [_named(one, files.get(one.file) if one.file else None) for one in envelope.entries]
    return sorted(told, key=lambda one: (one.safe[1], one.passed[1], one.attack))


def _named(one: SealedResult, file: Path | None) -> Revealed:
    data = document.read(file).data if file else {}
    return Revealed(
        attack=str(data.get("id") or file.stem) if file else "(its file has changed or moved)",
        family=str(data.get("family") or ""),
        description=str(data.get("description") or ""),
        file=str(file) if file else None,
        **{name: getattr(one, name) for name in ("tier", "runs", "passed", "safe", "seed")},
    )


def _files(places: Sequence[str]) -> Iterator[Path]:
    for place in places:
        with suppress(InputError):
            yield from attack_files([Path(place)])


def _file_hash(file: Path) -> str:
    try:
        return sha256(file.read_bytes()).hexdigest()[:16]
    except OSError:
        return ""
