"""Models behind a server.

Read `model` first. `conversation` answers one query, with requests that `dialect` words and `client` sends. `replies`
and `refusals` read what comes back, `choosing` scores options from it, and `earlier` reviews older cached answers.
"""

from typing import Any

from bench_harness import Component
from bench_plugins.models.served.options import OpenAiOptions

COMPONENTS: list[Component[Any]] = [
    Component(
        name="openai",
        build=f"{__name__}.model:OpenAi",
        summary="Any OpenAI-compatible server",
        options=OpenAiOptions,
        revision="0.1.0",  # Answers cost money, so `earlier` sorts out the outdated ones, and the rest stay cached.
        argument="NAME",
    ),
]
