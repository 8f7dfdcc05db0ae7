"""The options of this package's models. Listings import this, so it stays light."""

from typing import Literal

from bench_harness import option
from bench_plugins.models.chat import GenerationOptions


class OpenAiOptions(GenerationOptions):
    """The options of `openai:NAME`."""

    base_url: str = option(
        "https://api.openai.com/v1", "The server.", affects="answers", sensitive=True, pattern=r"^https?://[^@?\s]+$"
    )
    api_key_variable: str = option(
        "OPENAI_API_KEY",
        "The environment variable that holds the key.",
        affects="nothing",
        sensitive=True,
        pattern=r"^[A-Z_][A-Z0-9_]*$",
    )
    chat: bool = option(True, "Use /chat/completions. If false, /completions.", affects="answers")
    read: Literal["logprobs", "text"] = option(
        "logprobs", "How to choose among options. `text` is for a server without log-probabilities.", affects="answers"
    )
    top_logprobs: int | None = option(
        None, "Tokens to ask for: 20 in chat, else 5, or as many as the server allows.", affects="answers", ge=1
    )
    extra: str = option(
        "{}", "More fields for each request, as a JSON object. A null removes its field.", affects="answers"
    )
    concurrency: int = option(8, "Requests at once.", affects="nothing", ge=1, le=1024)
    requests_per_minute: float | None = option(
        None, "The most requests to start in a minute. They are spaced evenly.", affects="nothing", since="0.2.0", gt=0
    )
    retries: int = option(6, "Further tries of a request that fails in passing.", affects="nothing", ge=0)
    timeout: float = option(120, "Seconds to wait for a reply.", affects="nothing", gt=0)
