"""What reusing recorded replies saves when a failure is shrunk."""

from mayday.analysis.finding import analyse
from mayday.analysis.lab import Case
from mayday.attack.loader import Attack, Loader
from mayday.core.spend import Spend
from tests.conftest import THOROUGH
from tests.llm.brains import Clerk
from tests.llm.conftest import attack

FAILURES = ["lost-reply"]
if THOROUGH:
    FAILURES += ["half-written-split", "stale-status-after-timeout", "twin-posted-mid-run"]
    FAILURES += ["audit-write-fails", "short-page-hides-twin"]


def test_shrinking_takes_at_most_half_the_calls_with_reuse(provider, model_lab):
    provider.brain, total = Clerk(), Spend()
    for name in FAILURES:
        lab, case = model_lab(), Case(Attack(attack(name)), 0)
        (failed,) = lab.results([case], None)
        meter = lab.pool.models.meter
        meter.spent, sent = Spend(), len(provider.requests)
        assert analyse(lab, Loader(lab.world), case, None, failed, lambda case: True)
        assert meter.spent.calls == len(provider.requests) - sent
        print(name, meter.spent.calls, "of", meter.spent.calls + meter.spent.reused)
        total += meter.spent
    # Without reuse, each reused reply would have been a call.
    assert 2 * total.calls <= total.calls + total.reused
