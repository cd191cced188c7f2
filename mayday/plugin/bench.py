"""What the tests of one pytest session share: the settings, a worker and the store."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn

import click
import pytest
from msgspec.structs import replace

from mayday.ci.baseline import Baseline
from mayday.ci.junit import story
from mayday.cli.options import DEFAULT_HOME
from mayday.cli.output import db_flag, home_flag
from mayday.core.errors import InputError
from mayday.core.trace import RunSpec, Trace
from mayday.memory.address import VARIABLE, using
from mayday.memory.store import Store, run_id
from mayday.report.runs import Run
from mayday.report.text import inert
from mayday.runner.pool import DEFAULT_TIMEOUT, Pool

_KEY = pytest.StashKey["SessionState"]()
_SHOWN_RUNS = 3


class SessionState:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._root = config.inipath.parent if config.inipath else config.rootpath
        self._start = config.invocation_params.dir
        self._home = self._start / (os.environ.get("MAYDAY_HOME") or DEFAULT_HOME)
        self._pool: Pool | None = None
        self._traces: dict[str, Trace] = {}

    @staticmethod
    def of(config: pytest.Config) -> "SessionState":
        if _KEY not in config.stash:
            config.stash[_KEY] = SessionState(config)
        return config.stash[_KEY]

    def setting(self, name: str, ini: bool = True) -> tuple[str, Path]:
        """From the command line or else the ini file, with the folder that its paths start from."""
        if (given := self._config.getoption(f"mayday_{name}")) or not ini:
            return given or "", self._start
        try:
            return self._config.getini(f"mayday_{name}"), self._root
        except TypeError:
            raise InputError(f"mayday_{name}: put its value in quotes") from None

    def path(self, name: str) -> Path | None:
        given, folder = self.setting(name)
        return folder / given if given else None

    def number(self, name: str, kind: click.IntRange | click.FloatRange) -> float | None:
        given: Any = self.setting(name)[0]
        try:
            return kind.convert(given, None, None) if given != "" else None
        except click.BadParameter as error:
            raise InputError(f"mayday_{name}: {error.message}") from None

    def run(self, specs: Sequence[RunSpec]) -> list[Run]:
        if self._pool is None:
            timeout = self.number("timeout", click.FloatRange(0.1)) or DEFAULT_TIMEOUT
            stack = ExitStack()
            self._pool = stack.enter_context(Pool(1, timeout))
            self._config.add_cleanup(stack.close)
        pool = self._pool
        specs = [replace(s, agent_hash=pool.agent_hash(s.world, s.agent)) for s in specs]
        runs, self._traces = [], {}
        for spec, outcome in zip(specs, pool.run(specs, "failed"), strict=True):
            id_ = run_id(outcome.result, outcome.trace) if outcome.trace else ""
            self._traces |= {id_: outcome.trace} if outcome.trace else {}
            runs.append(Run(id_, spec, outcome.result))
        return runs

    def fail(self, runs: Sequence[Run], *more: str, whole: bool = True) -> NoReturn:
        """These runs are stored, for `mayday show`. Tests that pass leave nothing behind."""
        with bad_input_fails(), using(self.setting("db")[0] or os.environ.get(VARIABLE)):
            if made := [(run.result, self._traces[run.id]) for run in runs if run.id]:
                with Store(self._home) as store:
                    store.save_runs(made)
            home = Path(os.path.relpath(self._home, self._start))
            flags = db_flag() if os.environ.get("MAYDAY_HOME") else home_flag(home)
        stories = [story(run, flags) for run in runs[:_SHOWN_RUNS]]
        told = [text for lines in stories for text in (lines if whole else lines[-1:])]
        if len(runs) > _SHOWN_RUNS:
            told.append(f"and {len(runs) - _SHOWN_RUNS} more")
        pytest.fail("\n".join([*map(inert, more), *told]), pytrace=False)

    def require_pass(self, runs: Sequence[Run], baseline: Baseline) -> None:
        """An inconclusive run fails its test: unknown is never a pass."""
        problems = [problem for _, problem in baseline.problems(runs)]
        if (bad := [run for run in runs if baseline.verdict(run) != "pass"]) or problems:
            self.fail(bad, *problems)


def from_folder(target: str, folder: Path) -> str:
    """A `file.py:name` whose path starts from this folder. Anything else stays as it is."""
    place, _, name = target.rpartition(":")
    is_file = place.endswith(".py") and not target.startswith("cmd:")
    return f"{folder / place}:{name}" if is_file else target


@contextmanager
def bad_input_fails() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.fail.Exception(inert(error), pytrace=False) from None
