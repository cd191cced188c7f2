"""The pytest plugin. Every pytest run loads this file, so it imports the rest only when asked."""

from importlib import import_module
from typing import Any

import pytest

_SETTINGS = {
    "agent": ("AGENT", "The agent: a bundled name, file.py:name, module:name or cmd:COMMAND."),
    "world": ("WORLD", "The world: a name, or file.py:name."),
    "with": ("VERSION.yaml", "Interventions to lay over the agent."),
    "baseline": ("FILE", "Known failures to waive."),
    "instances": ("N", "How many instances of each attack to run."),
    "seed": ("N", "The first instance's seed."),
    "timeout": ("SECONDS", "An agent that makes no call for this long has hung."),
    "db": ("URL", "The PostgreSQL database in which to keep failed runs."),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mayday", "MAYDAY attacks")
    about = "Attack files or folders to collect as tests."
    group.addoption("--mayday", dest="mayday_attacks", action="append", metavar="PATH", help=about)
    parser.addini("mayday_attacks", about, type="paths")
    for name, (metavar, about) in _SETTINGS.items():
        group.addoption(f"--mayday-{name}", metavar=metavar, help=about)
        parser.addini(f"mayday_{name}", about)


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    if config.getoption("mayday_attacks") or config.getini("mayday_attacks"):
        import_module("mayday.plugin.attacks").register(config)


@pytest.fixture
def mayday_case(request: pytest.FixtureRequest) -> Any:
    """Runs a case that `mayday export` wrote."""
    return import_module("mayday.plugin.cases").Cases(request.config, request.path)
