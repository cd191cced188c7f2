"""What a campaign would take, in runs and dollars, worked out with no run and no model call."""

from collections.abc import Iterator
from contextlib import closing, suppress

from msgspec import convert, json
from msgspec.structs import replace

from mayday.analysis.lab import Lab
from mayday.attack.instance import open_books
from mayday.attack.loader import Loader
from mayday.campaign.holdout.holdout import Holdout
from mayday.campaign.plan import Plan
from mayday.campaign.rehearsal.confirmation import MOST_RUNS
from mayday.campaign.rehearsal.rounds import CLEAN_RECORDINGS
from mayday.campaign.rehearsal.validation import CLEAN_INSTANCES
from mayday.core.errors import InputError
from mayday.core.offer import offered
from mayday.core.spend import Spend
from mayday.core.world import World
from mayday.llm.meter import Budget
from mayday.llm.prices import Pricing
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.report.forecast import Forecast, Phase

BYTES_PER_TOKEN = 4
TOKENS_READ_PER_TURN = 300
TOKENS_WRITTEN_PER_TURN = 150
ANALYSIS = Spend(calls=2, input_tokens=12_000, output_tokens=2_000)
"""One finding, asked about twice."""


def forecast(
    plan: Plan,
    lab: Lab,
    store: Store,
    budget: Budget,
    run: tuple[Spend, str],
    analysis: Spend | None,
) -> Forecast:
    """`run` is what one run costs, and how that is known; `analysis` is that of one finding."""
    holdout = Holdout(plan, lab, Loader(lab.world), Lessons(store, lab.world.name, plan.subject))
    attacks, each = len(holdout.training), run[0]
    scoring = plan.scoring_runs(attacks, holdout.size)
    attacking = (plan.rounds or 1) * (attacks + 2 if plan.varies else 2 * attacks + 2)
    attacking *= plan.rounds != 0
    most = plan.most_runs(scoring, bool(budget))
    mending = 0 if plan.rounds == 0 else None
    if most is not None and plan.rounds != 0:
        attacking = max(min(attacking, most - scoring), 0)
        mending = max(most - scoring - attacking, 0)

    def phase(name: str, runs: int | None, cost: Spend, times: int | None) -> Phase:
        if times is None:
            return Phase(name, runs, None, 0.0 if cost.usd == 0 else None)
        return Phase(name, runs, cost.times(times).tokens, cost.times(times).usd)

    work = [("attack", attacking), ("hunt, shrink and repair, at most", mending)]
    if plan.rehearses and plan.rounds != 0:
        work = [*_rehearsed(plan, holdout, lab.world, None if most is None else most - scoring)]
    phases = [
        *(phase(name, runs, each, runs) for name, runs in work),
        *([phase("explain, if each attack fails", 0, analysis, attacks)] if analysis else []),
        phase("score, reserved first", scoring, each, scoring),
    ]
    return Forecast(phases=phases, basis=run[1], budget=str(budget))


def _rehearsed(
    plan: Plan, holdout: Holdout, world: World, room: int | None
) -> Iterator[tuple[str, int | None]]:
    """The paid runs of each phase. Validation's first runs are among those of the scoring."""
    attacks, is_listed = len(holdout.training), all(t.calls for t in world.tasks.values())
    clean = CLEAN_RECORDINGS if is_listed else plan.tasks_watched
    usual = {
        "record": clean + attacks * (1 if world.tasks else 2),
        "hunt, shrink and repair on a stand-in": 0,
        "validate and confirm, about": CLEAN_INSTANCES + holdout.gate_size + 2 * MOST_RUNS,
    }
    for name, runs in usual.items():
        runs = runs if room is None else min(runs, room)
        room = room and room - runs
        yield name, runs
    yield "only if rehearsal fails or prompts are tried, at most", room


def cost_of_a_run(
    plan: Plan, world: World, store: Store, price: Pricing | None
) -> tuple[Spend, str]:
    """For an agent with a model."""
    with suppress(InputError):
        last = store.report(None)
        same = (last["world"], last["agent"], last.get("model")) == (
            world.name,
            plan.agent_name,
            plan.model,
        )
        if same and last.get("typical_run"):
            measured = priced(convert(last["typical_run"], Spend), price)
            return measured, f"the mean that campaign {last['campaign']} measured"
    instance = open_books({"setup": world.clean_setup}, plan.seed, world)
    with closing(instance.books):
        turns = 4 + 2 * len(instance.task.subjects)
        prompt = len(json.encode([instance.task, offered(world)])) // BYTES_PER_TOKEN
    guess = Spend(
        calls=turns,
        input_tokens=turns * prompt + TOKENS_READ_PER_TURN * turns * (turns - 1) // 2,
        output_tokens=turns * TOKENS_WRITTEN_PER_TURN,
    )
    return priced(guess, price), f"a guess of {turns} turns a run, with no caching and no reuse"


def priced(used: Spend, price: Pricing | None) -> Spend:
    return replace(used, usd=price(used) if price else None)
