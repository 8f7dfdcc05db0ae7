"""Scoring options token by token. Each distinct prefix of a query's spellings needs one next-token distribution."""

from functools import lru_cache

import torch

from bench_harness import Answer, Choose
from bench_plugins.models.hf.engine import log_probabilities, summed
from bench_plugins.models.hf.text import Branches, Ids


@lru_cache(maxsize=256)
def _wanted(options: tuple[tuple[Ids, ...], ...]) -> dict[Ids, list[int]]:
    wanted: dict[Ids, dict[int, None]] = {}
    for ids in (ids for spellings in options for ids in spellings):
        for length, token in enumerate(ids):
            wanted.setdefault(ids[:length], {})[token] = None
    return {prefix: list(tokens) for prefix, tokens in wanted.items()}


class Choosing:
    """One query, while its distributions come in."""

    def __init__(self, query: Choose, branches: Branches, *, truncated: bool) -> None:
        self._query, self._options, self._truncated = query, branches.options, truncated
        self.stem, self.prefixes = branches.stem, _wanted(branches.options)
        self._known: dict[Ids, dict[int, float]] = {}

    def read(self, prefix: Ids, logits: torch.Tensor) -> Answer | None:
        """Take the logits that follow a prefix. Returns the answer once it is whole."""
        tokens = self.prefixes[prefix]
        self._known[prefix] = dict(zip(tokens, log_probabilities(logits, tokens, self._query), strict=True))
        if len(self._known) < len(self.prefixes):
            return None
        logprobs: list[float | None] = [
            summed(sum(self._known[ids[:n]][token] for n, token in enumerate(ids)) for ids in spellings)
            for spellings in self._options
        ]
        return Answer(logprobs=logprobs, truncated=self._truncated, usage={"prompt_tokens": len(self.stem)})
