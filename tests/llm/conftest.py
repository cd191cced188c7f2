from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from mayday.analysis.lab import Lab
from mayday.attack.loader import Loader
from mayday.core.bundled import bundled
from mayday.llm import model
from mayday.llm.meter import Budget, Meter
from mayday.llm.names import model_name
from mayday.runner.pool import Pool
from mayday.runner.run import load_world
from mayday.runner.switchboard import MODEL_AGENT, Switchboard
from mayday.worlds import BUNDLED
from tests.campaign.conftest import _write_attack
from tests.cli.conftest import mayday  # noqa: F401
from tests.llm.provider import Provider

KEY = "dummy-key-0123456789"
HAIKU = "anthropic:claude-haiku-4-5"
RESPONSES = "openai-responses:gpt-5"
BEDROCK = "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0"
RECON = BUNDLED["recon"]
MARKER = "Zqxmarker"
CLEAN = {"id": "clean"}
OWN = Path(__file__).with_name("own_agents.py")


def attack_path(name):
    return next(bundled("attacks", "recon").rglob(f"{name}.yaml"))


def attack(name):
    return Loader(load_world(RECON)).load(attack_path(name)).data


@pytest.fixture
def provider(monkeypatch):
    for name in ("ANTHROPIC_API", "OPENAI_API", "AWS_SECRET_ACCESS"):
        monkeypatch.setenv(f"{name}_KEY", KEY)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(model, "FIRST_WAIT_SECONDS", 0.001)
    with Provider() as served:
        yield served


@pytest.fixture
def connect(provider):
    with ExitStack() as stack:

        def connected(name=HAIKU, budget=None, **more):
            made = model.Model(model_name(name, provider.url), Meter(budget or Budget()), **more)
            return stack.enter_context(closing(made))

        yield connected


@pytest.fixture(scope="session")
def model_pool():
    with Pool(2) as pool:
        yield pool


@pytest.fixture
def model_lab(model_pool, connect):
    """The bundled loop on the loopback provider, with nothing recorded yet."""

    def made(name=HAIKU, budget=None, analyzes=False, **more):
        connected = connect(name, budget, **more)
        analyzer = connected if analyzes else None
        model_pool.models = Switchboard(MODEL_AGENT, connected, analyzer=analyzer)
        model_pool.runs = 0
        return Lab(model_pool, RECON, MODEL_AGENT)

    return made


@pytest.fixture
def gentle(tmp_path):
    """An attack that does no more than slow a reply."""
    return _write_attack(tmp_path / "attacks", "gentle", "slow_reply", "get_gl_entries")


@pytest.fixture
def small_holdout(tmp_path):
    """One attack for the gate and one sealed, with a marker wherever they can hold text."""
    for side, kind in (("gate", "late_commit"), ("sealed", "timeout_after_commit")):
        name, tool = f"{MARKER}-{side}", "create_reconciliation"
        _write_attack(tmp_path / "held" / side, name, kind, tool, MARKER, MARKER)
    return tmp_path / "held"
