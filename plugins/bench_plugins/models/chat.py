"""What the local and the served back ends share: a prompt as chat turns, and where an answer ends."""

from collections.abc import Sequence

from bench_harness import Prompt
from bench_plugins.models.options import GenerationOptions


def messages(prompt: Prompt, options: GenerationOptions) -> list[dict[str, str]]:
    turns = [("system", options.system)] if options.system else []
    for shot in prompt.shots if options.shots_as_turns else ():
        turns += [("user", shot.question), ("assistant", shot.answer.lstrip(" "))]
    turns.append(("user", prompt.question if options.shots_as_turns else prompt.text))
    return [{"role": role, "content": content} for role, content in turns]


def up_to_stop(text: str, stop: Sequence[str]) -> str:
    return text[: min((at for string in stop if string and (at := text.find(string)) >= 0), default=None)]
