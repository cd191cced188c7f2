"""Checks attack files, and proves that their faults fire and can be survived."""

from pathlib import Path

from mayday.attack.loader import Attack, Loader
from mayday.core import document
from mayday.core.books_file import BooksFile
from mayday.core.errors import InputError
from mayday.core.events import Events
from mayday.jobs.choices import ChosenWorld, over_books
from mayday.jobs.job import Job
from mayday.runner.fairness import prove_fair
from mayday.runner.pool import Pool


def validate(
    chosen: ChosenWorld,
    files: list[Path],
    agent: str,
    books: BooksFile | None,
    seeds: range,
    workers: int | None,
    timeout: float,
) -> Job[dict[str, str]]:
    """By file, its first mistake. A fault that `careful` never meets may fire on `agent`."""

    def work(events: Events) -> dict[str, str]:
        attacks, problems = _load(chosen, files)
        attacks = over_books(attacks, books)
        with Pool(workers, timeout, events=events) as pool:
            proofs = prove_fair(pool, chosen.target, [one.data for one in attacks], seeds, agent)
        for attack, proof in zip(attacks, proofs, strict=True):
            if proof.problem:
                problems[attack.source] = _located(attack, proof.problem, proof.fault)
        return problems

    return Job(work)


def _located(attack: Attack, problem: str, fault: int | None) -> str:
    source = document.read(Path(attack.source))
    where = ("expect",) * ("expect" in attack.data) if fault is None else ("faults", fault)
    return f"{source.name}:{source.line(where)}: {InputError(problem, where)}"


def _load(chosen: ChosenWorld, files: list[Path]) -> tuple[list[Attack], dict[str, str]]:
    """The attacks that can be read, and by file the first mistake in each of the others."""
    loader, problems = Loader(chosen.world), {}
    attacks: dict[str, Attack] = {}
    for file in files:
        try:
            attack = loader.load(file)
        except InputError as error:
            problems[str(file)] = str(error)
            continue
        if (first := attacks.setdefault(attack.id, attack)) is not attack:
            problems[str(file)] = (
                f"{file}: id: {attack.id!r} is also the id of {first.source}; rename one"
            )
    return list(attacks.values()), problems
