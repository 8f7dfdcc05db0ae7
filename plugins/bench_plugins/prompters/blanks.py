"""A prompt's blank under a model that has no mask: each option is written into it in turn."""

from collections.abc import Sequence
from dataclasses import replace

from bench_harness import BLANK, Choice, Prompt, Segment


def around_blank(prompt: Prompt, option: str) -> tuple[tuple[Segment, ...], str]:
    """The segments before the first blank, and the text after it, with the option in any other blank."""
    at = prompt.segments.index(BLANK)
    rest = "".join(option if segment == BLANK else segment.text for segment in prompt.segments[at + 1 :])
    return tuple(segment for segment in prompt.segments[:at] if segment.text), rest


def filled(prompt: Prompt, choices: Sequence[Choice]) -> tuple[Prompt, tuple[Choice, ...]]:
    """The prompt up to its blank, and each option followed by the rest. A space before the blank goes with it."""
    before, _ = around_blank(prompt, "")
    space = ""
    if before and before[-1].text.endswith(" "):
        space = " "
        before = (*before[:-1], replace(before[-1], text=before[-1].text[:-1]))

    def completed(spelling: str) -> str:
        option = spelling.strip()
        return space + option + around_blank(prompt, option)[1].rstrip()

    filled = tuple(replace(choice, spellings=tuple(map(completed, choice.spellings))) for choice in choices)
    return replace(prompt, segments=before), filled
