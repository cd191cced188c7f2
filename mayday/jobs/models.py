"""The models and budgets that the user has named, and how they are connected."""

import math
from dataclasses import dataclass
from pathlib import Path

from mayday.core.errors import InputError
from mayday.core.spend import SCRIPTED
from mayday.core.world import World
from mayday.jobs.choices import ChosenAgent, choose_agent
from mayday.llm.meter import Budget, Meter
from mayday.llm.model import DEFAULT_CONCURRENCY, DEFAULT_MAX_TOKENS, Model
from mayday.llm.names import ModelName, model_name
from mayday.llm.prices import Pricing, given_prices, listed_price
from mayday.llm.settings import given_settings
from mayday.runner.switchboard import MODEL_AGENT, UNOBSERVED, Switchboard

ANALYZER_LOG = "analyzer.jsonl"


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    model: str | None = None
    base_url: str | None = None
    model_setting: tuple[str, ...] = ()
    analyzer_model: str | None = None
    analyzer_base_url: str | None = None
    price: tuple[str, ...] = ()
    cost_per_run: float | None = None
    budget_usd: float | None = None
    budget_tokens: int | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    concurrency: int = DEFAULT_CONCURRENCY

    def meter(self) -> Meter:
        if not all(math.isfinite(usd or 0) for usd in (self.budget_usd, self.cost_per_run)):
            raise InputError("--budget-usd and --cost-per-run take a number of dollars")
        return Meter(Budget(self.budget_usd, self.budget_tokens))

    def connected(self, name: ModelName, meter: Meter, others: tuple[str, ...] = ()) -> Model:
        """`others` are further models that `--price` may name."""
        is_only_analyzer = self.model is not None and name != model_name(self.model, self.base_url)
        settings = {} if is_only_analyzer else given_settings(self.model_setting)
        price = self.priced(name, others)
        return Model(name, meter, price, self.max_tokens, self.concurrency, settings)

    def priced(self, name: ModelName, others: tuple[str, ...] = ()) -> Pricing | None:
        named = [n for n in (str(name), self.model, self.analyzer_model, *others) if n]
        return given_prices(self.price, named).get(str(name)) or listed_price(name)

    def analyzer(self) -> ModelName | None:
        """By default the agent's model. Another of the same provider shares its base URL."""
        if not (given := self.analyzer_model or self.model) or given == "none":
            return None
        same = model_name(given).vendor == model_name(self.model or given).vendor
        url = self.analyzer_base_url or (self.base_url if same else None)
        return model_name(given, url)


NO_MODELS = ModelOptions()


def choose_with_model(given: str | None, world: World, model: str | None) -> ChosenAgent:
    """With a model, the world's first agent is the general tool-calling loop."""
    if model is None:
        return choose_agent(given, world)
    first = next(iter(world.agents), "model")
    if (given or first) == first and (not world.agents or world.agents[first].label == "scripted"):
        return ChosenAgent(MODEL_AGENT, first, f"model {model_name(model)}")
    who = choose_agent(given, world)
    if who.label in SCRIPTED:
        raise InputError(f"{who.name} is scripted and calls no model; --model is for {first}")
    return ChosenAgent(who.target, who.name, f"{who.label}, model {model_name(model)}")


def switchboard(
    who: ChosenAgent, models: ModelOptions, meter: Meter | None = None, others: tuple[str, ...] = ()
) -> Switchboard:
    """For `Pool`, which then names the model in each of this agent's runs."""
    meter, is_own = meter or models.meter(), who.is_own
    name = model_name(models.model, models.base_url) if models.model else None
    if is_own and meter.budget and name is None and models.cost_per_run is None:
        raise InputError(UNOBSERVED)
    if models.cost_per_run is not None and not is_own:
        raise InputError("--cost-per-run is for your own agent; a bundled one is metered or free")
    return Switchboard(
        who.target,
        models.connected(name, meter, others) if name and who.label not in SCRIPTED else None,
        meter,
        is_own=is_own,
        cost_per_run=models.cost_per_run,
    )


def with_analyzer(board: Switchboard, models: ModelOptions, home: Path) -> Switchboard:
    """Its exchanges belong to no run, so they are kept in a file of the home."""
    if name := models.analyzer():
        same = board.model and board.model.name == name
        board.analyzer = board.model if same else models.connected(name, board.meter)
        board.analyzer_log = home / ANALYZER_LOG
    return board
