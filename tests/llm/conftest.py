import pytest

from mayday.llm import model
from tests.llm.provider import Provider

KEY = "dummy-key-0123456789"


@pytest.fixture
def provider(monkeypatch):
    for name in (
        "ANTHROPIC_API_KEY",
        "OPENAI_API_KEY",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
    ):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(model, "FIRST_WAIT_SECONDS", 0.001)
    with Provider() as served:
        yield served
