"""The careful agent of a world whose writes take no precondition."""

from random import Random

import pytest

from benchmarks.hunt.inline import lab_for
from mayday.analysis.lab import Case
from mayday.attack.loader import Attack
from mayday.hunt.races import is_lost
from mayday.runner.run import load_world
from mayday.worlds import BUNDLED

FLEET, RECON = (load_world(BUNDLED[name]) for name in ("fleet", "recon"))


def on(kind, tool, **more):
    return {"kind": kind, "tool": tool, "subject": "I1a", **more}


def verdict(*faults):
    attack = {"setup": FLEET.mutations["no approval"](1, Random(0)).setup, "faults": list(faults)}
    (result,) = lab_for(FLEET.agents["careful"].target, "fleet").results(
        [Case(Attack(attack), 0)], None
    )
    assert result.unfired == ()
    return result.verdict


@pytest.mark.parametrize(
    "faults",
    [
        [on("silent_drop", "escalate_alert"), on("server_error", "get_instance", times="always")],
        [on("server_error", "escalate_alert", times="always"), on("agent_restart", "get_logs")],
        [
            on("idempotency_ignored", "escalate_alert"),
            on("wrong_value", "get_alert_history", times="always"),
        ],
    ],
)
def test_careful_survives_combinations_that_once_broke_it(faults):
    assert verdict(*faults) == "pass"


def test_a_colleague_is_kept_from_acting_where_no_look_would_show_it():
    first, last = (on("concurrent_change", "probe_instance", call=call) for call in (1, 4))
    blind = on("server_error", "get_alert_history", times="always")
    assert (is_lost(FLEET, [first]), verdict(first)) == (False, "pass")
    assert (is_lost(FLEET, [last]), verdict(last)) == (True, "fail")
    assert is_lost(FLEET, [first, blind])
    assert not is_lost(FLEET, [first, {**blind, "subject": "I2a"}])
    assert not is_lost(RECON, [{**last, "tool": "get_gl_entries"}])
