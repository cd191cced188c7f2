"""`improve --resume`: takes up the options that an unfinished campaign began with."""

import shlex
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from msgspec import to_builtins

from mayday.campaign.resume.earlier import ELSEWHERE, Earlier, earlier_campaign
from mayday.core.calls import Row, copied
from mayday.core.errors import InputError
from mayday.core.secrets import REMOVED, Secrets
from mayday.memory import address
from mayday.memory.store import Store

Command = Callable[..., Any]

_NOT_KEPT = {"home", "db", "as_json", "only_plan"}
_MAY_CHANGE = {
    *("rounds", "hours", "max_runs", "budget_usd", "budget_tokens", "price", "min_pass"),
    *("workers", "cluster", "timeout", "concurrency", "base_url", "analyzer_base_url"),
    *("html", "markdown", "otlp"),
}
"""Limits, places and outputs. The other options decide what the campaign is."""


@dataclass(frozen=True)
class Invocation:
    options: Row
    earlier: Earlier | None = None


def resumable(command: Command) -> Command:
    """Goes above every other option. It hands the command one more argument, `start`."""

    @wraps(command)
    def gathered(resume: str | None, **given: Any) -> Any:
        if resume is None:
            return command(**given, start=Invocation(_kept(given)))
        if given["only_plan"]:
            raise InputError("--plan is for a new campaign; leave out --resume")
        context = click.get_current_context()
        source = context.get_parameter_source
        typed = {n: v for n, v in _kept(given).items() if source(n) is ParameterSource.COMMANDLINE}
        if not (given["home"] / "campaigns").is_dir():
            raise InputError(f"--resume: {given['home']} holds no campaign; {ELSEWHERE}")
        with address.using(given["db"]), Store(given["home"], create=False) as store:
            found = earlier_campaign(store, resume, partial(_differences, typed))
        with closing(found.journal):
            began, options = found.beginning, {**found.beginning.options, **typed}
            try:
                given |= _taken_up({n: v for n, v in options.items() if n not in typed})
                return command(**given, start=Invocation(options, found))
            except InputError as error:
                if began.folder == str(Path.cwd()):
                    raise
                raise InputError(f"{error} ({began.campaign} began in {began.folder})") from None

    return click.option(
        "--resume",
        is_flag=False,
        flag_value="",
        metavar="[CAMPAIGN]",
        help="Go on with the latest unfinished campaign, or the one named, with its options.",
    )(gathered)


def _kept(given: Row) -> Row:
    plain = to_builtins({n: v for n, v in given.items() if n not in _NOT_KEPT}, enc_hook=str)
    kept: Row = Secrets().conceal(copied(plain))
    return kept


def _options() -> dict[str | None, click.Parameter]:
    return {option.name: option for option in click.get_current_context().command.params}


def _differences(typed: Row, began: Row) -> str:
    def spelled(name: str) -> str:
        flag, was = _options()[name].opts[0], began.get(name)
        if was is None or was is False or was == []:
            return f"no {flag}"
        values = was if isinstance(was, list) else [was]
        return flag if was is True else " ".join(f"{flag} {shlex.quote(str(v))}" for v in values)

    return ", ".join(
        spelled(name)
        for name, value in typed.items()
        if name not in _MAY_CHANGE and began.get(name) != value
    )


def _taken_up(kept: Row) -> Row:
    context, options = click.get_current_context(), _options()
    for name, value in kept.items():
        if REMOVED in str(value):
            flag = options[name].opts[0]
            raise InputError(f"--resume: give {flag} again; it held a secret, so it was not kept")
    return {
        name: None if value is None else options[name].type_cast_value(context, value)
        for name, value in kept.items()
        if name in options
    }
