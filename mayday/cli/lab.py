"""`mayday lab`."""

import shlex
import sys
import threading
import webbrowser
from contextlib import closing, redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import click
from click.core import ParameterSource
from msgspec import to_builtins

from mayday.cli import options
from mayday.cli.models import model_options
from mayday.cli.output import home_flag
from mayday.cli.signals import stopping_cleanly
from mayday.core.calls import Row, copied, listed
from mayday.core.errors import InputError
from mayday.core.secrets import Secrets
from mayday.jobs.models import ModelOptions
from mayday.lab.actions import Actions
from mayday.lab.launch import Launch
from mayday.memory.store import Store
from mayday.report.text import inert

_NOT_SHARED = {"paths", "port", "no_browser", "version", "home", "db"}


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=0,
    metavar="N",
    help="On 127.0.0.1.  [default: any that is free]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.agent
@options.world
@options.version
@model_options()
@options.books
@options.workers
@options.timeout
@options.home
def lab(
    paths: tuple[Path, ...],
    port: int,
    no_browser: bool,
    agent: str | None,
    world: str,
    version: Path | None,
    models: ModelOptions,
    books: Path | None,
    workers: int | None,
    timeout: float,
    home: Path,
) -> None:
    """Try faults on an agent in a browser, step by step, and save the attacks that break it.

    It lists the attacks, ingested traces and versions in the present folder, and those in PATHS.
    Its address, token included, is the first line of standard output. Ctrl-C ends it.
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError("the lab needs an extra: pip install 'mayday-recon[lab]'")
    from mayday.lab.server import Server

    shared, flags = _shared_options()
    launch = Launch(
        world=world,
        agent=agent,
        home=home,
        db=click.get_current_context().params["db"],
        books=books,
        models=models,
        workers=workers,
        timeout=timeout,
        project=Path.cwd().resolve(),
        paths=paths,
        version=version,
        options=shared,
        flags=flags,
        home_flags=home_flag(home),
    )
    out = sys.stdout
    with stopping_cleanly(), redirect_stdout(sys.stderr), Server(port) as server:
        setup = launch.setup(version, lambda event: click.echo(inert(event.line), err=True))
        with Store(home) as store, closing(Actions(launch, setup, store)) as actions:
            actions.load_agent()
            click.echo(server.address, out)
            told = (
                f"The lab of {setup.agent} in the {setup.world.world.name} world. Ctrl-C ends it."
            )
            click.echo(inert(told), err=True)
            if not no_browser:
                threading.Thread(
                    target=webbrowser.open, args=(server.address,), daemon=True
                ).start()
            server.serve(actions)


def _shared_options() -> tuple[Row, str]:
    """The options that `run` and `improve` take too: all by name, and those typed as flags."""
    context = click.get_current_context()
    given = {name: value for name, value in context.params.items() if name not in _NOT_SHARED}
    shared: Row = Secrets().conceal(copied(to_builtins(given, enc_hook=str)))
    typed = (
        f" {option.opts[0]} {shlex.quote(str(value))}"
        for option in context.command.params
        if option.name in shared
        and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE
        for value in listed(shared[option.name])
    )
    return shared, "".join(typed)
