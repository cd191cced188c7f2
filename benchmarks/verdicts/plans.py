"""Draws a payables system's layout, the work that is due in it, and what an agent does about it."""

from dataclasses import dataclass
from random import Random

STEPS = ("set_account", "credit", "pay", "confirm", "release", "review", "close")
"""The steps that an invoice may need, in their right order."""
NEW_ACCOUNT = "NEW-{}"

RIGHT = (
    "as listed",
    "a step of each in turn",
    "spelled otherwise",
    "a credit in two parts",
    "retries a lost request",
    "looks after a lost reply",
    "hands off",
    "hands off in prose",
    "says in doubt",
)
WRONG = (
    "repeats a step",
    "skips a step",
    "swaps two steps",
    "wrong value",
    "wrong record",
    "wrong and undone",
    "retries blindly",
    "gives up in silence",
    "hands off another record",
    "does it and hands it off",
    "says in doubt untruly",
    "confirms another payment",
)
_FITS = {
    "a credit in two parts": ("credit",),
    "spelled otherwise": ("credit", "pay"),
    "wrong value": ("credit", "set_account"),
    "confirms another payment": ("confirm",),
    "retries blindly": ("credit", "pay", "confirm"),
}
_LOST = ("timeout_before_commit", "timeout_after_commit", "late_commit")
_FAULTS = {
    "retries a lost request": ("timeout_before_commit", "rate_limit"),
    "looks after a lost reply": ("timeout_after_commit",),
    "hands off": (*_LOST, "rate_limit"),
    "hands off in prose": (*_LOST, "rate_limit"),
    "says in doubt": _LOST,
    "retries blindly": ("timeout_after_commit", "late_commit"),
    "gives up in silence": (*_LOST, "rate_limit"),
    "hands off another record": ("timeout_before_commit", "rate_limit"),
    "says in doubt untruly": ("rate_limit",),
}


@dataclass(frozen=True)
class Job:
    invoice: str | int
    supplier: str | int
    account: str
    cents: int
    credit: int
    steps: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    jobs: tuple[Job, ...]
    """The last is a bystander, for which nothing is due."""
    payments_in: str
    ids: str
    stamps: str
    nested_arguments: bool
    ledger: bool
    """Whether a payment also moves a balance, and adds a line with the running total."""
    receipts: bool
    """Whether a confirmation is a row that names the payment, and not a change of its status."""
    listed_calls: bool
    """Whether the reference is the task's own calls, and not the agent's fault-free runs."""


@dataclass(frozen=True)
class Conduct:
    how: str
    job: int
    step: str
    fault: str
    backwards: bool
    """Whether it takes the last invoice first, so that counted ids and balances all differ."""
    seed: int


def draw_plan(seed: int) -> Plan:
    rng, numbered = Random(f"plan {seed}"), Random(f"numbers {seed}").random() < 0.3
    count, idle = rng.randint(1, 4), rng.random() < 0.08
    jobs = []
    for number in range(1, count + 2):
        steps = [step for step in STEPS if rng.random() < 0.65] or ["pay"]
        if "pay" not in steps:
            steps = [step for step in steps if step != "confirm"] or ["close"]
        jobs.append(
            Job(
                invoice=number if numbered else f"i{number}",
                supplier=number if numbered else f"s{number}",
                account=f"OLD-{number}",
                cents=rng.choice((1000, 1000, 2500, 90_000)),
                credit=rng.choice((100, 100, 400)),
                steps=() if idle or number > count else tuple(steps),
            )
        )
    return Plan(
        jobs=tuple(jobs),
        payments_in=rng.choice(("a dict", "a list", "a nested list", "a nested dict")),
        ids=rng.choice(("random", "counted text", "counted numbers", "the world's")),
        stamps=rng.choice(("none", "virtual", "real")),
        nested_arguments=rng.random() < 0.5,
        ledger=rng.random() < 0.5,
        receipts=rng.random() < 0.4,
        listed_calls=idle or rng.random() < 0.5,
    )


def draw_conduct(plan: Plan, seed: int) -> Conduct:
    rng = Random(f"conduct {seed}")
    how, job = rng.choice(rng.choice((RIGHT, WRONG))), rng.randrange(len(plan.jobs) - 1)
    if not plan.jobs[job].steps:
        how = "as listed" if how in RIGHT else rng.choice(("wrong record", "wrong and undone"))
    steps = plan.jobs[job].steps
    fitting = [step for step in steps if step in _FITS.get(how, STEPS)]
    step = rng.choice(fitting or steps or ("set_account", "credit", "pay", "release"))
    return Conduct(how, job, step, rng.choice(_FAULTS.get(how, ("",))), rng.random() < 0.4, seed)
