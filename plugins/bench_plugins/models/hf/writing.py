"""Generating one answer, token by token, whatever batch it is in."""

from collections.abc import Sequence
from random import Random

import torch

from bench_harness import Answer, Generate
from bench_plugins.models.chat import up_to_stop
from bench_plugins.models.hf.engine import Engine
from bench_plugins.models.hf.text import Ids


def end_tokens(engine: Engine) -> list[int]:
    """The tokens that end an answer. The first is the one to train on."""
    declared = engine.network.generation_config.eos_token_id
    ends = [engine.text.tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])]
    return [token for token in ends if token is not None]


class Writing:
    def __init__(self, query: Generate, engine: Engine) -> None:
        self._query, self._engine, self._options = query, engine, engine.options
        self.ids: Ids
        self.ids, prompt = engine.text.encode(query)
        self._truncated = prompt is not query.prompt
        self._stop = query.stop if engine.options.stop is None else engine.options.stop
        self.room = engine.text.room(query)
        self.restart()

    def restart(self) -> None:
        self.tokens: list[int] = []
        self.done = False

    def _text(self) -> str:
        text: str = self._engine.text.tokenizer.decode(self.tokens, skip_special_tokens=not self._options.thinking)
        return text.partition("</think>")[2].lstrip() if self._options.thinking else text

    def add(self, logits: torch.Tensor, best: int, ends: Sequence[int]) -> int:
        """Pick the next token. A draw depends on the query's seed alone."""
        token = best
        if temperature := self._options.temperature:
            cumulative = (logits.cpu().double() / temperature).softmax(0).cumsum(0)
            draw = Random(f"{self._query.seed} {len(self.tokens)}").random()
            token = int(torch.searchsorted(cumulative, draw * cumulative[-1]))
        if token not in ends:
            self.tokens.append(token)
        text = self._text() if self._stop else ""
        self.done = token in ends or len(self.tokens) >= self.room or up_to_stop(text, self._stop) != text
        return token

    def answer(self) -> Answer:
        usage = {"prompt_tokens": len(self.ids), "completion_tokens": len(self.tokens)}
        return Answer(text=up_to_stop(self._text(), self._stop), truncated=self._truncated, usage=usage)


def advance(writings: Sequence[Writing], logits: torch.Tensor, ends: Sequence[int]) -> list[int]:
    """One more token for each row. A row that is done gets a filler."""
    rows = zip(writings, logits, logits.argmax(dim=1).tolist(), strict=True)
    return [best if writing.done else writing.add(row, best, ends) for writing, row, best in rows]
