"""Shrinks a stored run that failed, names its cause, and saves it as a regression."""

from dataclasses import dataclass
from dataclasses import replace as changed
from functools import partial
from pathlib import Path

from mayday.analysis.analyzer import explained_by_model
from mayday.analysis.finding import Finding, analyse, regression_text
from mayday.analysis.lab import Case, Lab
from mayday.analysis.next_step import Adviser, NextStep
from mayday.attack.loader import Attack, Loader
from mayday.campaign.fair import survivable
from mayday.core import document
from mayday.core.errors import InputError
from mayday.core.events import Events
from mayday.core.spend import Spend
from mayday.core.trace import Trace
from mayday.core.world import World
from mayday.interventions.version import version_from
from mayday.jobs.choices import agent_of, choose_world
from mayday.jobs.job import Job
from mayday.jobs.models import NO_MODELS, ModelOptions, switchboard, with_analyzer
from mayday.memory.store import Store
from mayday.report.runs import Run
from mayday.runner.pool import DEFAULT_TIMEOUT, Pool
from mayday.runner.switchboard import Switchboard


@dataclass(frozen=True, kw_only=True)
class Explained:
    finding: Finding
    next_step: NextStep
    regression: Path
    shrunk_run: str
    spend: Spend
    from_recording: bool
    """Whether the agent's model was not asked, so that only what it had answered could be tried."""
    stopped: str
    """Why some experiments were cut short, if they were."""


def explain(
    run: Run,
    trace: Trace,
    home: Path,
    *,
    out: Path | None = None,
    models: ModelOptions = NO_MODELS,
    workers: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Job[Explained]:
    """The regression is saved in `out`, or else in the home."""
    spec = run.spec
    case = Case(Attack(spec.attack), spec.seed)
    version = version_from(spec.version) if spec.version else None

    def work(events: Events) -> Explained:
        board = _board_to_explain(trace, choose_world(spec.world).world, models, home)
        with Pool(workers, timeout, board, events=events) as pool:
            lab = Lab(pool, spec.world, spec.agent).on_trial(spec.trial)
            fair = partial(survivable, lab)
            finding = analyse(lab, Loader(lab.world), case, version, run.result, fair)
            finding = finding and explained_by_model(lab, finding)
        if finding is None:
            if board.stop:
                raise board.stop
            cause = "its code has changed" if lab.agent_hash != spec.agent_hash else "it varies"
            raise InputError(f"the agent no longer fails as in run {run.id}: {cause}")
        with Store(home, create=False) as store:
            (shrunk_run,) = store.save_runs([(finding.result, finding.trace)])
        path = (out or home / "regressions" / lab.world.name) / f"{finding.name}.yaml"
        document.save(path, regression_text(finding, path.parent))
        return Explained(
            finding=finding,
            next_step=Adviser.of(lab.world, version).open([finding]),
            regression=path,
            shrunk_run=shrunk_run,
            spend=board.meter.spent,
            from_recording=bool(spec.model and not board.model),
            stopped=str(board.stop or ""),
        )

    return Job(work)


def _board_to_explain(trace: Trace, world: World, models: ModelOptions, home: Path) -> Switchboard:
    """The agent keeps the model of its run. Any other that is named can only be the analyzer."""
    who = agent_of(trace.spec, world)
    live = models.model == trace.spec.model
    if trace.spec.model and not live:
        board = Switchboard(who.target, meter=models.meter(), is_own=who.is_own)
    else:
        board = switchboard(who, models if live else changed(models, model=None))
    board.recall(trace)
    return with_analyzer(board, models, home)
