"""Runs the cases that `mayday export` writes."""

from functools import partial
from pathlib import Path

import pytest
from msgspec import ValidationError, convert
from msgspec.structs import replace

from mayday.analysis.cut import same
from mayday.attack.schema import ATTACK_FORMAT
from mayday.ci.baseline import Baseline
from mayday.ci.export import EXPORT_FORMAT
from mayday.core.books_file import BooksFile, laid_over
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.formats import refuse_newer
from mayday.core.trace import RunSpec
from mayday.interventions.version import VERSION_FORMAT, data_of
from mayday.jobs.choices import choose_agent, choose_version, choose_world
from mayday.plugin.bench import SessionState, bad_input_fails, from_folder
from mayday.runner.run import load_world


class Cases:
    """`--mayday-agent` and `--mayday-with` come before a test's own agent and version."""

    def __init__(self, config: pytest.Config, file: Path) -> None:
        self._bench = SessionState.of(config)
        self._file, self._folder = file, file.parent

    def passes(self, case: Row, *, agent: str, version: str | None = None) -> None:
        """Fail unless the agent passes the attack."""
        with bad_input_fails():
            spec = self._repaired(self._recorded(case), version)
            given = from_folder(*self._bench.setting("agent", ini=False))
            who = choose_agent(given or from_folder(agent, self._folder), load_world(spec.world))
            runs = self._bench.run([replace(spec, agent=who.target)])
        self._bench.require_pass(runs, Baseline())

    def prevents(self, case: Row, *, version: str | None = None) -> None:
        """Fail unless the version stops the calls' violation, with no other harm or lost work."""
        with bad_input_fails():
            recorded = self._recorded(case)
            check, subject = case.get("check", ""), case.get("subject")
            before, after = self._bench.run([recorded, self._repaired(recorded, version)])
        if not same(before.result, check, subject):
            advice = "the world has changed, so export a new run"
            self._bench.fail([], f"the recorded calls no longer lead to {check}: {advice}")
        # Its other violations are those of the calls that were cut, so they are not told.
        fail = partial(self._bench.fail, [after], whole=False)
        if found := same(after.result, check, subject):
            fail(f"{check} is not stopped: {found[0].message}")
        for new in after.result.violations:
            if new.harm and new.act and not same(before.result, new.check, new.subject):
                fail(f"{check} is stopped, but {new.check} is new")
        if after.result.work.done < before.result.work.done:
            fail(f"{check} is stopped, but less of the work gets done")
        if set(after.result.doubts) - set(before.result.doubts):
            fail("the run is inconclusive", *after.result.doubts)

    def _recorded(self, case: Row) -> RunSpec:
        refuse_newer(case, EXPORT_FORMAT, f"the case in {self._file}")
        refuse_newer(case.get("attack"), ATTACK_FORMAT, f"the attack in {self._file}")
        refuse_newer(case.get("version"), VERSION_FORMAT, f"the version in {self._file}")
        world = choose_world(from_folder(case.get("world", "recon"), self._folder))
        fields: Row = {name: case[name] for name in ("attack", "seed", "version") if name in case}
        fields |= {"world": world.target, "agent": "", "script": case.get("calls")}
        fields |= {"script_ending": {"kind": case["ending"]}} if "ending" in case else {}
        try:
            spec = convert(fields | {"script_calm": case.get("fault_free_runs", ())}, RunSpec)
            books = BooksFile.of(spec.attack)
        except ValidationError as error:
            raise InputError(f"this exported case is damaged: {error}") from None
        here = books and replace(books, path=str((self._folder / books.path).resolve()))
        return replace(spec, attack=laid_over(spec.attack, here))

    def _repaired(self, spec: RunSpec, version: str | None) -> RunSpec:
        typed = self._bench.setting("with", ini=False)[0]
        path = self._folder / version if version and not typed else self._bench.path("with")
        return replace(
            spec, version=data_of(choose_version(path, load_world(spec.world))) or spec.version
        )
