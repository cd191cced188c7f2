"""Asks the user before anything that costs money, or whose cost MAYDAY cannot see."""

from mayday.jobs.setup import Setup
from mayday.lab.messages import Asked, Question
from mayday.llm.meter import Meter
from mayday.report.spending import dollars


def is_free(setup: Setup) -> bool:
    """A user's own agent may call a model unseen, unless they say that a run costs nothing."""
    models = setup.models
    return not models.model and (not setup.agent.is_own or models.cost_per_run == 0)


def confirm(setup: Setup, meter: Meter, asked: Asked, is_campaign: bool = False) -> None:
    """Raises `Question` unless the request carries the user's yes."""
    if is_free(setup) or "cost" in asked.agreed:
        return
    models, name = setup.models, setup.agent.name
    if is_campaign:
        told = [f"A campaign runs {name} hundreds of times."]
    else:
        references = ", and may run it with no fault to compare" * setup.world.world.compared
        told = [f"This runs {name} once{references}."]
    if models.model:
        told.append(f"It calls the model {models.model}, which costs money.")
    if models.cost_per_run:
        told.append(f"Each run costs {dollars(models.cost_per_run)}.")
    if models.model or models.cost_per_run:
        budget = f"of a budget of {meter.budget}" if meter.budget else "and no budget is set"
        told.append(f"Spent so far: {dollars(meter.spent.usd)}, {budget}.")
    else:
        told.append("If it calls a model, that costs money which MAYDAY cannot see.")
        told.append("If it costs nothing, start the lab with --cost-per-run 0.")
    raise Question(" ".join(told), "cost")
