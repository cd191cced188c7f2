"""An official SDK's client for a user's own agent, whose calls are metered and recorded."""

import os
from typing import Any

from mayday.core.errors import InputError
from mayday.llm.names import model_name

MODEL_VARIABLE, URL_VARIABLE = "MAYDAY_MODEL", "MAYDAY_MODEL_URL"


def metered_client(asynchronous: bool = False) -> Any:
    """`Anthropic` or `OpenAI`, or their async kin, according to the API of `--model`."""
    model, url = os.environ.get(MODEL_VARIABLE), os.environ.get(URL_VARIABLE)
    if not (model and url):
        raise InputError("metered_client() works in an agent that MAYDAY runs with --model")
    # MAYDAY holds the key, and makes the retries.
    given: dict[str, Any] = {"base_url": url, "api_key": "none", "max_retries": 0}
    if model_name(model).api == "openai":
        import openai

        return (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(**given)
    import anthropic

    return (anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic)(**given)
