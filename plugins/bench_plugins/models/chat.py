"""What the local and the served back ends share: a prompt as chat turns, and where an answer ends."""

from collections.abc import Sequence

from bench_harness import Options, Prompt, option


class GenerationOptions(Options):
    max_new_tokens: int | None = option(
        None, "The longest answer. By default the prompter says.", affects="answers", ge=1
    )
    stop: tuple[str, ...] | None = option(
        None, "Strings that end an answer, in place of the prompter's.", affects="answers"
    )
    temperature: float = option(0, "For generated text; 0 is greedy.", affects="answers", ge=0)
    system: str | None = option(None, "A system message, for chat models.")
    shots_as_turns: bool = option(
        True, "In a chat, give each shot as a user's and an assistant's turn.", affects="answers"
    )


def messages(prompt: Prompt, options: GenerationOptions) -> list[dict[str, str]]:
    turns = [("system", options.system)] if options.system else []
    for shot in prompt.shots if options.shots_as_turns else ():
        turns += [("user", shot.question), ("assistant", shot.answer.lstrip(" "))]
    question, start_of_reply = prompt.turns()
    turns.append(("user", question if options.shots_as_turns else prompt.preamble + question))
    if start_of_reply:
        turns.append(("assistant", start_of_reply.lstrip(" ")))
    return [{"role": role, "content": content} for role, content in turns]


def up_to_stop(text: str, stop: Sequence[str]) -> str:
    return text[: min((at for string in stop if string and (at := text.find(string)) >= 0), default=None)]
