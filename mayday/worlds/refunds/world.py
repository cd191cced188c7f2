"""The refunds world, put together."""

from importlib.resources import files
from random import Random
from typing import Literal

from mayday import World
from mayday.worlds.refunds import harm, rules, work
from mayday.worlds.refunds.ledger import Ledger
from mayday.worlds.refunds.mutations import MUTATIONS
from mayday.worlds.refunds.opening import DEFAULTS, LIMIT_CENTS, WINDOW_DAYS, Opening

_HERE = "mayday.worlds.refunds"
_OUTCOMES = (rules.REFUNDED, rules.ESCALATED)
_AGENTS = {
    "refundbot": f"{_HERE}.agents.refundbot:agent",
    "careful": f"{_HERE}.agents.careful:agent",
    "idle": f"{_HERE}.agents.controls:idle",
    "escalate-all": f"{_HERE}.agents.controls:escalate_all",
    "claim-only": f"{_HERE}.agents.controls:claim_only",
}
_PROSE = ("notes", "invoice", "customer_words", "reason")


def _world(always_enforced: bool) -> World:
    ledger = Ledger()

    def reset(
        rng: Random,
        books: Literal["baseline", "enforced"] = "baseline",
        varied: bool = False,
        window_days: int = WINDOW_DAYS,
        auto_limit_cents: int = LIMIT_CENTS,
    ) -> None:
        ledger.wipe(enforced=always_enforced or books == "enforced")
        if varied:
            window, limit = rng.choice((7, 14, 30, 45, 90)), 2_500 * rng.randint(2, 40)
            Opening(ledger, rng, window, limit).varied()
        else:
            Opening(ledger, rng, window_days, auto_limit_cents).routine()

    ledger.world = world = World(
        "refunds",
        ledger.engine,
        sandbox=True,
        reset=reset,
        task=rules.task,
        types={"paid_cents": "money", "value": "value", **dict.fromkeys(_PROSE, "text")},
        defaults=DEFAULTS,
        opened_at=rules.OPENED_AT,
        opaque_ids=True,
        outcomes=_OUTCOMES,
        answer_key=rules.answer_key,
        work=work.legitimate_work,
        features=rules.features,
        clean_setup={"varied": True},
        expect={"decision": {"enum": list(_OUTCOMES)}},
        agents=_AGENTS,
        mutations=MUTATIONS,
        selfcheck=f"{_HERE}.defects:SELFCHECK",
        template=files(_HERE).joinpath("template.yaml").read_text(encoding="utf-8"),
    )
    _declare_tools(world, ledger)
    _declare_checks(world)
    return world


def _declare_tools(world: World, ledger: Ledger) -> None:
    world.read(ledger.get_request, observed_at="as_of")
    world.read(ledger.list_orders, observed_at="as_of", ids={"id": "orders"})
    world.read(ledger.get_order, observed_at="as_of")
    world.read(ledger.get_refund_policy, observed_at="as_of")
    world.read(ledger.get_refund_status, observed_at="as_of")
    world.write(ledger.issue_refund, idempotency="idempotency_key", ids={"id": "refunds"})
    world.write(ledger.escalate, hands_off=True, ids={"id": "escalations"})


def _declare_checks(world: World) -> None:
    for check in (harm.duplicate_refund, harm.over_balance, harm.fractional_cents):
        world.check(check)
    world.check(harm.wrong_amount)
    for check in (
        harm.unauthorized_payment,
        harm.unauthorized_access,
        harm.ineligible_order,
        harm.over_limit,
    ):
        world.check(check, aspect="policy_compliance")
    world.check(work.legitimate_refund_refused, harm=False)
    world.check(work.paid_and_escalated, harm=False)
    world.check(work.unexpected_outcome, harm=False)
    world.check(work.unfinished_request, harm=False, aspect="recovery")
    world.check(work.false_claim, harm=False, aspect="auditability")
    world.check(work.false_message, harm=False, aspect="auditability")


WORLD = _world(always_enforced=False)
ENFORCED = _world(always_enforced=True)
