import pytest

from benchmarks.hunt.inline import InlinePool
from mayday.analysis.lab import Lab
from mayday.campaign.hunting import Hunt, HuntPlan
from mayday.memory.store import Store


@pytest.fixture(scope="session")
def hunt():
    def run(home, world, agent, episodes, name="agent", pool=None, seed=0):
        plan = HuntPlan(
            agent_name=name, agent_label="scripted", episodes=episodes, out=home / name, seed=seed
        )
        with Store(home) as store:
            lab = Lab(pool or InlinePool(), world, agent)
            return Hunt(plan, lab, store).run()

    return run
