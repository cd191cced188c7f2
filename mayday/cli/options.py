"""The options that several commands share."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from mayday.memory import address
from mayday.runner.pool import DEFAULT_TIMEOUT

PATH = click.Path(path_type=Path)
DEFAULT_WORLD = "recon"
DEFAULT_HOME = Path(".mayday")
_NO_PASSWORD = (
    "The commands that MAYDAY prints leave out the database's password. "
    "They work as printed with it in PGPASSWORD, or with the URL in MAYDAY_DB."
)

world = click.option(
    "--world",
    default=DEFAULT_WORLD,
    show_default=True,
    metavar="WORLD",
    help="A name, or file.py:name.",
)
agent = click.option(
    "--agent",
    metavar="AGENT",
    help="A bundled name, file.py:name, package.module:name, cmd:COMMAND or stand-in:PROFILE.  "
    "[default: the world's own]",
)
version = click.option(
    "--with",
    "version",
    type=PATH,
    metavar="VERSION.yaml",
    help="Interventions to lay over the agent.",
)
books = click.option(
    "--books", type=PATH, metavar="FILE", help="Your own books, from `mayday import`."
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**53), metavar="N", help="Decides all that is drawn."
)
trials = click.option(
    "--trials",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="K",
    help="Independent runs of each instance, for an agent that varies. Gives pass^k.",
)
workers = click.option(
    "--workers",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Processes.  [default: the cores, up to 8]",
)
cluster = click.option(
    "--cluster",
    metavar="ADDRESS",
    help="Make the runs on this Dask scheduler. --workers is then how many at a time.",
)
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0.1),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="An agent that makes no call for this long has hung.",
)
_home = click.option(
    "--home",
    type=PATH,
    default=DEFAULT_HOME,
    envvar="MAYDAY_HOME",
    metavar="DIR",
    help="Where runs and memory are kept.  [default: MAYDAY_HOME, or .mayday]",
)
_db = click.option(
    "--db",
    envvar=address.VARIABLE,
    metavar="URL",
    help="Keep runs and memory in this PostgreSQL database.  [default: MAYDAY_DB, or in the home]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def home(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --home, and --db, which holds for every store that the command opens."""

    @wraps(command)
    def on_database(db: str | None, **given: Any) -> Any:
        with address.using(db):
            server = address.chosen.get()
            if server and server.has_password and db != os.environ.get(address.VARIABLE):
                click.echo(_NO_PASSWORD, err=True)
            return command(**given)

    return _home(_db(on_database))
