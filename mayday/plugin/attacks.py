"""Collects attack files as tests, one to a file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import pytest

from mayday.attack.loader import Attack, Loader, attack_files
from mayday.ci.baseline import read_baseline
from mayday.ci.junit import waived
from mayday.core.errors import InputError
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import checks_of
from mayday.interventions.version import data_of
from mayday.jobs.choices import choose_agent, choose_version, choose_world
from mayday.plugin.bench import SessionState, bad_input_fails, from_folder
from mayday.report.text import inert


def register(config: pytest.Config) -> None:
    start, typed = config.invocation_params.dir, config.getoption("mayday_attacks")
    paths = [(start / path).resolve() for path in typed or config.getini("mayday_attacks")]
    try:
        config.pluginmanager.register(_Attacks(SessionState.of(config), paths), "mayday-attacks")
    except InputError as error:
        raise pytest.UsageError(inert(error)) from None
    config.addinivalue_line("markers", "mayday: an attack file, collected by MAYDAY")
    # Outside `testpaths` they would be left out without a word. One who names tests gets those.
    if typed or config.args_source != pytest.Config.ArgsSource.ARGS:
        walked = [(start / given).resolve() for given in config.args]
        config.args += [str(p) for p in paths if not any(map(p.is_relative_to, walked))]


class _Attacks:
    def __init__(self, bench: SessionState, paths: list[Path]) -> None:
        self.bench = bench
        agent = from_folder(*bench.setting("agent"))
        self.chosen = choose_world(from_folder(*bench.setting("world")) or "recon", agent)
        world = self.chosen.world
        self.loader = Loader(world)
        self.agent = choose_agent(agent or None, world)
        self.version = choose_version(bench.path("with"), world)
        self.baseline = read_baseline(bench.path("baseline"), checks_of(world))
        self.instances = int(bench.number("instances", click.IntRange(1, 100_000)) or 1)
        self.seed = bench.number("seed", click.IntRange(0, 2**53))
        self._files = {file.resolve() for file in attack_files(paths)}
        self._folders = {folder for file in self._files for folder in file.parents}
        self._roots = paths

    def pytest_report_header(self) -> str:
        return inert(f"mayday: {self.agent} in the world {self.chosen.world.name}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A family of attacks may be called `build`, which pytest would pass over."""
        path = collection_path.resolve()
        return False if path in self._folders and path.is_dir() and self._inside(path) else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if file_path.resolve() not in self._files:
            return None
        return _AttackFile.from_parent(parent, path=file_path, attacks=self)

    def _inside(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._roots))


class _AttackFile(pytest.File):
    def __init__(self, attacks: _Attacks, **node: Any) -> None:
        super().__init__(**node)
        self._attacks = attacks

    def collect(self) -> Iterator[pytest.Item]:
        try:
            attack = self._attacks.loader.load(self.path)
        except InputError as error:
            raise self.CollectError(inert(error)) from None
        name = inert(attack.id)
        yield _AttackTest.from_parent(self, name=name, attacks=self._attacks, attack=attack)


class _AttackTest(pytest.Item):
    def __init__(self, attacks: _Attacks, attack: Attack, **node: Any) -> None:
        super().__init__(**node)
        self._attacks = attacks
        self._attack = attack
        self.add_marker("mayday")

    def runtest(self) -> None:
        shared, data = self._attacks, self._attack.data
        first = self._attack.replay_seed if shared.seed is None else int(shared.seed)
        specs = [
            RunSpec(
                world=shared.chosen.target,
                agent=shared.agent.target,
                attack=data,
                seed=first + number,
                version=data_of(shared.version),
            )
            for number in range(shared.instances)
        ]
        with bad_input_fails():
            runs = shared.bench.run(specs)
        own = [waiver for waiver in shared.baseline.waivers if waiver.attack == self._attack.id]
        baseline = replace(shared.baseline, waivers=own)
        shared.bench.require_pass(runs, baseline)
        if failed := [run for run in runs if run.result.violations]:
            pytest.xfail(waived(max(failed, key=lambda run: run.result.harmed), baseline))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"attack {self.name}"
