"""What the declarations of several prompters share."""

from bench_harness import Options, option

INSTRUCTED = "google/flan-t5-small"
"""A small model that follows instructions untrained."""


class WordingOptions(Options):
    wording: str | None = option(None, "The prompt, with {field} for each input. By default the card's or the paper's.")
