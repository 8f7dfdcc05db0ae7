"""A document's sentences through a pretrained encoder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from bench_harness import Document, Span, UserError
from bench_plugins.models.hf.loading import from_pretrained, load_network, position_limit
from bench_plugins.models.hf.weights import Weights


@dataclass(frozen=True)
class Passage:
    """Some sentences of a document as word pieces, without special tokens."""

    ids: list[int]
    pieces: Mapping[int, list[int]]
    """The positions of each mention that starts in those sentences, by its index."""


class Reader:
    def __init__(self, weights: Weights, source: Mapping[str, Any], **settings: Any) -> None:
        if weights.family in ("causal", "seq2seq"):
            raise UserError(f"model.encoder must be an encoder such as BERT, and {weights.name} is {weights.family}.")
        self.tokenizer = from_pretrained(AutoTokenizer, weights.source)
        self.network, _ = load_network(AutoModel, source, weights.options, **settings)
        wrapped = self.tokenizer.encode("a")
        self._start, self._end = wrapped[0], wrapped[-1]
        self.room = position_limit(weights.config, self.tokenizer) - 2

    def passage(self, document: Document, sentences: Iterable[int]) -> Passage:
        text, ranges = "", {}
        for sentence in sorted(set(sentences)):
            tokens = [i for i, number in enumerate(document.sentences) if number == sentence]
            start, end = document.offsets[tokens[0]][0], document.offsets[tokens[-1]][1]
            ranges[sentence] = (len(text) + bool(text) - start, end)
            text += " " * bool(text) + document.text[start:end]
        settings = {"add_special_tokens": False, "split_special_tokens": True, "return_offsets_mapping": True}
        encoded = self.tokenizer(text, **settings)

        def pieces(span: Span) -> list[int]:
            shift, limit = ranges[document.sentences[span.first]]
            start, end = document.offsets[span.first][0] + shift, min(document.offsets[span.last][1], limit) + shift
            return [n for n, (left, right) in enumerate(encoded["offset_mapping"]) if left < end and right > start] or [
                0
            ]

        inside = {i: span for i, span in enumerate(document.mentions) if document.sentences[span.first] in ranges}
        return Passage(encoded["input_ids"] or [self._end], {i: pieces(span) for i, span in inside.items()})

    def run(self, ids: Sequence[int], **settings: Any) -> Any:
        """The network's output for pieces that fit. Position 0 is the start token."""
        return self.network(torch.tensor([[self._start, *ids, self._end]], device=self.network.device), **settings)

    def states(self, passage: Passage, layers: int) -> torch.Tensor:
        """For each of the last layers, a row for each piece. A long passage is read in windows that do not overlap."""
        windows = (passage.ids[at : at + self.room] for at in range(0, len(passage.ids), self.room))
        outputs = (self.run(window, output_hidden_states=True).hidden_states[-layers:] for window in windows)
        return torch.cat([torch.cat(output)[:, 1:-1] for output in outputs], dim=1).float()
