"""Plans a campaign, says what it would take, and runs it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mayday.campaign.campaign import Campaign
from mayday.campaign.forecast import ANALYSIS, cost_of_a_run, forecast, priced
from mayday.campaign.frugal import FrugalCampaign, varies
from mayday.campaign.plan import Plan
from mayday.campaign.rehearsal.campaign import RehearsedCampaign
from mayday.campaign.resume.earlier import Earlier
from mayday.campaign.stock_attacks import first_attacks
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.events import Events, Notice
from mayday.core.spend import Spend
from mayday.core.world import World
from mayday.jobs.job import Job
from mayday.jobs.models import switchboard, with_analyzer
from mayday.jobs.setup import Setup
from mayday.llm.names import model_name
from mayday.memory.store import Store
from mayday.repair.rules.learner import DEFAULT_MAY_HOLD
from mayday.report.forecast import Forecast
from mayday.report.records import CampaignRecord
from mayday.runner.switchboard import Switchboard

DEFAULT_ROUNDS, DEFAULT_EPISODES = 2, 16
_REFERENCES_UNPLANNED = (
    "Where a task lists no calls, each instance also takes two fault-free runs of the agent, "
    "so the campaign may make up to three times these runs"
)


def campaign_plan(
    setup: Setup,
    attacks: Sequence[Path] = (),
    holdout: Path | None = None,
    *,
    rounds: int | None = None,
    episodes: int | None = None,
    hours: float | None = None,
    seed: int = 0,
    reserve: bool = True,
    leave_out: str | None = None,
    may_hold: float = DEFAULT_MAY_HOLD,
    out: Path | None = None,
    trials: int = 1,
    max_runs: int | None = None,
    rehearse: bool | None = None,
    options: Row | None = None,
) -> Plan:
    """Fills in the defaults. `options` are those of the command, which `--resume` takes up."""
    world, models = setup.world.world, setup.models
    is_paid = bool(models.model or models.cost_per_run)
    return Plan(
        agent_name=setup.agent.name,
        agent_label=setup.agent.label,
        attacks=first_attacks(world) if world.tasks and not attacks else setup.attacks(attacks),
        holdout=holdout or setup.world.data("holdout"),
        holdout_is_bundled=holdout is None,
        base=setup.version,
        seed=seed,
        rounds=DEFAULT_ROUNDS if rounds is None and hours is None else rounds,
        episodes=DEFAULT_EPISODES if episodes is None else episodes,
        deepens=episodes is None and hours is not None,
        hours=hours,
        reserve=reserve,
        leave_out=leave_out,
        may_hold=may_hold,
        out=out,
        model=str(model_name(models.model)) if models.model else "",
        trials=trials,
        varies=bool(is_paid or rehearse or trials > 1 or max_runs),
        rehearses=is_paid if rehearse is None else rehearse,
        max_runs=max_runs,
        options=options or {},
    )


def improve(setup: Setup, plan: Plan, earlier: Earlier | None = None) -> Job[CampaignRecord]:
    """A new campaign, or the rest of an `earlier` one."""

    def work(events: Events) -> CampaignRecord:
        board = with_analyzer(switchboard(setup.agent, setup.models), setup.models, setup.home)
        board.name = plan.model
        with Store(setup.home) as store, setup.pool(events, board) as pool:
            lab, settled = setup.lab(pool), plan
            if earlier:
                settled = _as_it_began(plan, earlier)
            elif setup.agent.is_own and not plan.varies and varies(lab, plan):
                told = "This agent varies from run to run, so its repairs take a paired test"
                events.tell(Notice(told))
                settled = replace(plan, varies=True)
            kind = FrugalCampaign if settled.varies else Campaign
            return (RehearsedCampaign if plan.rehearses else kind)(
                settled, lab, store, earlier
            ).run()

    return Job(work)


def _as_it_began(plan: Plan, earlier: Earlier) -> Plan:
    if plan.max_runs and not earlier.beginning.varies:
        raise InputError("--max-runs: this campaign began with none; limit it with --rounds")
    return replace(plan, varies=earlier.beginning.varies, deepens=earlier.beginning.deepens)


def foresee(setup: Setup, plan: Plan) -> Forecast:
    """The runs and dollars that the campaign would take. It calls no model, and needs no key."""
    models, board = setup.models, Switchboard(setup.agent.target)
    board.name = plan.model
    with Store(setup.home) as store, setup.pool(board=board) as pool:
        lab, run = setup.lab(pool), _cost_of_a_run(setup, plan, store)
        if (plan.model or models.cost_per_run) and _is_its_own_reference(lab.world):
            run = run[0], f"{run[1]}. {_REFERENCES_UNPLANNED}"
        analyzer = models.analyzer()
        analysis = priced(ANALYSIS, models.priced(analyzer)) if analyzer else None
        return forecast(plan, lab, store, models.meter().budget, run, analysis)


def _is_its_own_reference(world: World) -> bool:
    is_listed = world.tasks and all(task.calls is not None for task in world.tasks.values())
    return bool(world.compared and not world.answer_key and not is_listed)


def _cost_of_a_run(setup: Setup, plan: Plan, store: Store) -> tuple[Spend, str]:
    """The cost, and how it is known."""
    models, run = setup.models, (Spend(), "nothing, because the agent is scripted")
    if models.model:
        price = models.priced(model_name(models.model, models.base_url))
        run = cost_of_a_run(plan, setup.world.world, store, price)
    elif setup.agent.is_own:
        run = Spend(usd=None), "unknown: the agent is unobserved, and has no --cost-per-run"
    if models.cost_per_run is None:
        return run
    given = Spend(usd=models.cost_per_run)
    return (run[0] + given, f"{run[1]}, plus --cost-per-run") if plan.model else (given, "as given")
