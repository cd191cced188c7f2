"""The options that name models and budgets."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from mayday.core.errors import InputError
from mayday.jobs.models import ModelOptions
from mayday.llm.model import DEFAULT_CONCURRENCY, DEFAULT_MAX_TOKENS
from mayday.llm.settings import given_settings

Command = Callable[..., Any]

MODEL_HELP = (
    "anthropic:ID, bedrock:ID, openai:ID or openai-responses:ID. With none, no model is called."
)
_MODEL = click.option("--model", metavar="MODEL", help=MODEL_HELP)
_ANALYZER = (
    click.option(
        "--analyzer-model",
        metavar="MODEL",
        help="Explains failures and proposes repairs; `none` for no model.  [default: --model]",
    ),
    click.option("--analyzer-base-url", metavar="URL", help="Where the analyzer is served."),
)
_REST = (
    click.option("--base-url", metavar="URL", help="Where the model is served."),
    click.option(
        "--model-setting",
        multiple=True,
        metavar="NAME=VALUE",
        help="A field of every request to the model, such as reasoning_effort=low.",
    ),
    click.option(
        "--budget-usd",
        type=click.FloatRange(0, min_open=True),
        metavar="USD",
        help="Never spend more than this.",
    ),
    click.option(
        "--budget-tokens", type=click.IntRange(1), metavar="N", help="Or use more tokens."
    ),
    click.option(
        "--price",
        multiple=True,
        metavar="[MODEL=]IN,OUT",
        help="Dollars for a million tokens, where the listed price is missing or wrong.",
    ),
    click.option(
        "--cost-per-run",
        type=click.FloatRange(0),
        metavar="USD",
        help="What a run of your agent costs that MAYDAY cannot see.",
    ),
    click.option(
        "--max-tokens",
        type=click.IntRange(1, 1_000_000),
        default=DEFAULT_MAX_TOKENS,
        show_default=True,
        metavar="N",
        help="Of one reply.",
    ),
    click.option(
        "--concurrency",
        type=click.IntRange(1, 256),
        default=DEFAULT_CONCURRENCY,
        show_default=True,
        metavar="N",
        help="The most calls to one model at a time.",
    ),
)


def model_options(analyzer: bool = False, model: bool = True) -> Callable[[Command], Command]:
    """Adds the options, and hands them to the command as one argument, `models`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**given: Any) -> Any:
            names = [field.name for field in fields(ModelOptions) if field.name in given]
            models = ModelOptions(**{name: given.pop(name) for name in names})
            if model and models.base_url and not (models.model or models.analyzer_model):
                raise InputError("--base-url says where a model is served; name it with --model")
            settings = given_settings(models.model_setting)
            if model and settings and not (models.model or models.analyzer_model):
                raise InputError("--model-setting is for a model; name it with --model")
            return command(**given, models=models)

        result: Command = gathered
        for option in reversed([*[_MODEL] * model, *_ANALYZER * analyzer, *_REST]):
            result = option(result)
        return result

    return decorate
