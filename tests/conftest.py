"""Keeps every test away from real models, tracing services and the user's own MAYDAY home."""

import os
from collections.abc import Iterator

import pytest

_PREFIXES = (
    "ANTHROPIC_",
    "AWS_",
    "AZURE_",
    "COHERE_",
    "DEEPSEEK_",
    "GEMINI_",
    "GOOGLE_",
    "GROQ_",
    "LANGCHAIN_",
    "LANGSMITH_",
    "MISTRAL_",
    "OLLAMA_",
    "OPENAI_",
    "OPENROUTER_",
    "PG",
    "TOGETHER_",
    "XAI_",
)


def _cleared() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name in ("MAYDAY_HOME", "MAYDAY_DB") or name.startswith(_PREFIXES):
                patch.delenv(name)
        yield


# Shared fixtures start worker processes before any one test does, so the session is cleared too.
clean_session = pytest.fixture(_cleared, name="clean_session", scope="session", autouse=True)
clean_environment = pytest.fixture(_cleared, name="clean_environment", autouse=True)


def pytest_runtest_setup(item):
    if item.get_closest_marker("thorough") and not os.environ.get("MAYDAY_THOROUGH"):
        pytest.skip("slow; set MAYDAY_THOROUGH=1")
