"""Models behind a server."""

from typing import Any

from bench_harness import Component
from bench_plugins.models.served.options import OpenAiOptions

COMPONENTS: list[Component[Any]] = [
    Component(
        name="openai",
        build=f"{__name__}.openai:OpenAi",
        summary="Any OpenAI-compatible server",
        options=OpenAiOptions,
        revision="0.1.0",
        argument="NAME",
    ),
]
