"""All that the page can do. Each action takes a request and gives JSON."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from mayday.attack.loader import Attack
from mayday.campaign.resume.earlier import recorded
from mayday.core import document
from mayday.core.books_file import as_written
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.schema import schema_of
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.gateway.faults import ALL_KINDS
from mayday.jobs.export import exported
from mayday.jobs.setup import Setup
from mayday.lab import aiming, costs, saving, traces, views
from mayday.lab.campaigns import Campaigns
from mayday.lab.catalog import TRACE, Catalog
from mayday.lab.launch import Launch
from mayday.lab.learner import Order, report_of
from mayday.lab.messages import (
    Again,
    Asked,
    AtStep,
    Draft,
    Opening,
    SavingAttack,
    SavingTest,
    Showing,
)
from mayday.lab.runs import DRAFT, Runs, StoredRun
from mayday.lab.versions import Versions
from mayday.memory.store import Store
from mayday.recording import file
from mayday.report.text import inert

_UNNAMED = "from-the-lab"


class Actions:
    def __init__(self, launch: Launch, setup: Setup, store: Store) -> None:
        self._launch, self._setup, self._store = launch, setup, store
        self._world = setup.world.world
        self._catalog = Catalog(launch, setup, store)
        self._runs = Runs(setup, store, self._catalog.screen)
        self._versions = Versions(self._catalog, self._runs, self._world)
        self._campaigns = Campaigns(store, self._runs.meter, launch.home_flags)

    def load_agent(self) -> None:
        """Raises `InputError` if it cannot be loaded."""
        self._runs.pool.agent_hash(self._setup.world.target, self._setup.agent.target)

    def close(self) -> None:
        self._campaigns.close()
        self._runs.close()

    def offered(self) -> list[Callable[[Any], Row]]:
        return [
            *(self.about, self.catalog, self.open, self.show, self.faults, self.again),
            *(self.check, self.run, self.save_attack, self.save_test),
            *(self.learn, self.stop, self.campaign),
        ]

    def about(self, asked: Asked) -> Row:
        launch = self._launch
        return {
            "agent": inert(self._setup.agent),
            "world": inert(self._world.name),
            "is_free": costs.is_free(self._setup),
            "is_guided": not (self._setup.agent.is_own or launch.paths or launch.version),
            "has_paths": bool(launch.paths),
            "first_task": self._catalog.tasks()[:1],
            "version": self._catalog.version(launch.version).key if launch.version else "",
        }

    def catalog(self, asked: Asked) -> Row:
        catalog = self._catalog
        catalog.look()
        return {
            "traces": catalog.traces(),
            "attacks": catalog.attacks(),
            "tasks": catalog.tasks(),
            "runs": self._runs.listed(),
        }

    def open(self, asked: Opening) -> Row:
        """Run a task with no fault, or an attack's file."""
        if asked.kind == "task":
            task = {"task": asked.key} if self._world.tasks else {}
            text, name, folder = views.text_of({**task, "faults": []}), "no-fault", Path()
        else:
            path = self._catalog.file("attack", asked.key)
            text, name, folder = document.text_of(path, document.MAX_BYTES), path.stem, path.parent
        try:
            data = document.parse(text, DRAFT).data
            if asked.kind == "attack" and isinstance(data, dict):
                self._admit(data)
            attack = self._runs.attack(text, name, folder)
        except InputError as error:
            return {"text": text, "name": name, "mistake": _mistake(error)}
        # The editor has no folder, so the books go by their whole path there.
        text = views.text_of(attack.data) if "books" in attack.data else text
        return {"run": self._make(attack, asked.version, asked), "text": text}

    def show(self, asked: Showing) -> Row:
        runs = [self._loaded(key) for key in (*filter(None, [asked.beside]), asked.run)]
        named = [self._versions.of(run) for run in runs]
        names = [one.name if one else "" for one in named]
        shown = views.view(runs, names, self._world, self._setup.agent, self._launch.home_flags)
        trace = self._catalog.file("trace", asked.run) if views.is_recorded(runs[-1]) else None
        suspects = self._catalog.suspects_of(trace) if trace else []
        return {**shown, "versions": named, "suspects": suspects}

    def faults(self, asked: AtStep) -> Row:
        """For a trace, those of the same call in a run of the agent on the trace's rows."""
        run, number = self._loaded(asked.run), asked.step
        if not 1 <= number <= len(run.trace.steps):
            raise InputError(f"there is no step {number}; the run has {len(run.trace.steps)}")
        if views.is_recorded(run):
            path = self._catalog.file("trace", asked.run)
            *earlier, call = (step.asked for step in run.trace.steps[:number])
            if call.tool not in self._world.tool:
                raise InputError(f"the world {self._world.name!r} has no tool {call.tool!r}")
            data = traces.attack_for(path.stem, file.load(path), self._world)
            self._admit(data)
            attack = self._runs.attack(views.text_of(data), data["id"])
            run = self._runs.load(self._make(attack, "", asked))
            number = traces.twin_of(call, sum(one.tool == call.tool for one in earlier), run.trace)
        found = aiming.offers(self._runs.pool, self._world, run.trace, number)
        return {"run": run.id, "offers": found}

    def again(self, asked: Again) -> Row:
        data = aiming.same_instance(self._runs.load(asked.run).trace)
        name = data["id"]
        if fault := asked.fault:
            words = f"{fault.get('kind')}-on-{fault.get('tool', 'a-turn')}"
            data, name = aiming.with_fault(data, fault), re.sub(r"[\W_]+", "-", words)[:100]
        attack = self._runs.attack(views.text_of(data), name)
        return {"run": self._make(attack, asked.version, asked)}

    def check(self, asked: Draft) -> Row:
        try:
            faults = self._draft(asked).faults
        except InputError as error:
            return {"mistake": _mistake(error)}
        kinds = dict.fromkeys(fault["kind"] for fault in faults if fault["kind"] in ALL_KINDS)
        return {"settings": {kind: _settings_of(kind) for kind in kinds}}

    def run(self, asked: Draft) -> Row:
        checked = self.check(asked)
        if "mistake" in checked:
            return checked
        return {"run": self._make(self._draft(asked), asked.version, asked)}

    def save_attack(self, asked: SavingAttack) -> Row:
        launch, attack = self._launch, self._draft(asked)
        path = saving.attack_path(asked.path, launch.project)
        portable = as_written(attack.data, path.parent)
        text = views.text_of(portable) if "books" in attack.data else asked.text
        version = self._versions.file(asked.version)
        saving.write(path, text, launch.named(path), asked)
        command = f"mayday run {launch.word(path)}{launch.flags}{launch.home_flags}"
        guarded = [f"{command} --with {launch.word(version)}"] if version else []
        return {"told": f"Saved {launch.named(path)}.", "commands": [command, *guarded]}

    def save_test(self, asked: SavingTest) -> Row:
        launch, run = self._launch, self._runs.load(asked.run)
        path = saving.pytest_path(asked.path, launch.project)
        test = exported(run.id, run.result, run.trace, path.parent, self._runs.pool)
        saving.write(path, test.text, launch.named(path), asked)
        told = f"Saved {launch.named(path)}. {test.told}"
        return {"told": inert(told), "commands": [f"pytest {launch.word(path)}"]}

    def learn(self, asked: Draft) -> Row:
        """Start a campaign that trains on this attack alone."""
        attack, version = self._draft(asked), self._versions.file(asked.version)
        costs.confirm(self._setup, self._runs.meter, asked, is_campaign=True)
        path = self._setup.home / "lab" / f"{content_hash(attack.data)[:12]}.yaml"
        document.save(path, document.dump(attack.data))
        self._campaigns.start(Order(self._launch, path, version))
        return self.campaign(asked)

    def stop(self, asked: Asked) -> Row:
        self._campaigns.stop()
        return self.campaign(asked)

    def campaign(self, asked: Asked) -> Row:
        return {**self._campaigns.status(), "versions": to_builtins(self._catalog.versions())}

    def report(self, campaign: str) -> str:
        return report_of(recorded(self._store, campaign), self._store, self._launch.home_flags)

    def _draft(self, asked: Draft) -> Attack:
        return self._runs.attack(asked.text, asked.name[:200] or _UNNAMED)

    def _make(self, attack: Attack, version: str, asked: Asked) -> str:
        laid_over = self._versions.read(version)
        if self._campaigns.is_learning and self._runs.meter.budget:
            raise InputError("the campaign has the rest of the budget; wait for it, or stop it")
        costs.confirm(self._setup, self._runs.meter, asked)
        return self._runs.make(attack, laid_over)

    def _loaded(self, key: str) -> StoredRun:
        if key.startswith(TRACE):
            return views.unjudged(key, file.load(self._catalog.file("trace", key)))
        return self._runs.load(key)

    def _admit(self, attack: Row) -> None:
        self._catalog.screen.admit(self._world.tasks.get(str(attack.get("task"))))


def _mistake(error: InputError) -> Row:
    found = re.match(rf"{re.escape(DRAFT)}:(?:(\d+):)? (.*)", str(error), re.S)
    line, message = (int(found[1] or 1), found[2]) if found else (0, str(error))
    return {"line": line, "message": inert(Secrets().conceal(message))}


def _settings_of(kind: str) -> dict[str, str]:
    settings = schema_of(ALL_KINDS[kind])["properties"].items()
    return {name: one["description"] for name, one in settings if "description" in one}
