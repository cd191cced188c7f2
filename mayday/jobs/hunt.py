"""Searches for failures that no attack was written for."""

from dataclasses import dataclass
from pathlib import Path

from mayday.analysis.lab import Lab
from mayday.campaign.hunting import Hunt, HuntPlan
from mayday.core.events import Events
from mayday.core.spend import Spend
from mayday.jobs.job import Job
from mayday.jobs.models import switchboard
from mayday.jobs.setup import Setup
from mayday.memory.store import Store
from mayday.report.hunt import HuntRecord

DEFAULT_EPISODES = 500


@dataclass(frozen=True)
class Hunted:
    record: HuntRecord
    spend: Spend
    stopped: str
    """Why the search was cut short, if it was."""
    lab: Lab
    """It describes what was tested, for the report. Its workers have ended."""


def hunt(
    setup: Setup, episodes: int = DEFAULT_EPISODES, seed: int = 0, out: Path | None = None
) -> Job[Hunted]:
    """Each finding is saved as a shrunk attack, in `out` or else in the home."""
    plan = HuntPlan(
        agent_name=setup.agent.name,
        agent_label=setup.agent.label,
        episodes=episodes,
        out=out or setup.home / "regressions" / setup.world.world.name,
        seed=seed,
        version=setup.version,
    )

    def work(events: Events) -> Hunted:
        board = switchboard(setup.agent, setup.models)
        with Store(setup.home) as store, setup.pool(events, board) as pool:
            lab = setup.lab(pool)
            record = Hunt(plan, lab, store).run(enough=lambda: bool(board.stop))
        stopped = f"Cut short: {board.stop}" if board.stop else ""
        return Hunted(record, board.meter.spent, stopped, lab)

    return Job(work)
