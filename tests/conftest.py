"""Keeps every test away from real models, tracing services and the user's own MAYDAY home."""

import os
from collections import Counter
from collections.abc import Iterator

import pytest

THOROUGH = bool(os.environ.get("MAYDAY_THOROUGH"))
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


@pytest.fixture(scope="session", autouse=True)
def one_worker_unless_asked():
    """A worker takes a second to start, and `make test` keeps the cores busy without it."""
    with pytest.MonkeyPatch.context() as patch:
        if not THOROUGH:
            patch.setattr("mayday.runner.pool.default_workers", lambda: 1)
        yield


@pytest.fixture(scope="session")
def postgres():
    from tests.postgres_server import running  # psycopg is slow to import

    yield from running()


def pytest_collection_modifyitems(items):
    slow = [item for item in items if item.get_closest_marker("thorough")]
    if not THOROUGH:
        for item in slow:
            item.add_marker(pytest.mark.skip(reason="slow; set MAYDAY_THOROUGH=1"))
    # Files of a few slow tests go first, so that no worker is left alone with one at the end.
    sizes, slow_files = Counter(item.path for item in items), {item.path for item in slow}
    items.sort(key=lambda item: (item.path not in slow_files, sizes[item.path], item.path))
