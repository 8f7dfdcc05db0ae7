"""Encoders: with a classification head, or bare for embeddings."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModel, AutoModelForSequenceClassification

from bench_harness import Answer, Classify, Embed, LabelSpace, Lesson, UserError, some
from bench_plugins.models.hf.engine import Answers, Engine, Sample


class Classifier(Engine):
    auto = AutoModelForSequenceClassification

    def _head(self, space: LabelSpace | None) -> dict[str, Any]:
        if space is None:
            return {}
        return {
            "id2label": dict(enumerate(space.names)),
            "label2id": {name: i for i, name in enumerate(space.names)},
            "problem_type": "single_label_classification" if space.exclusive else "multi_label_classification",
            "ignore_mismatched_sizes": True,
        }

    @property
    def _exclusive(self) -> bool:
        config = self.network.config
        return bool(config.problem_type != "multi_label_classification" and config.num_labels > 1)

    def logits(self, samples: Sequence[Sample]) -> torch.Tensor:
        ids, mask = self.padded([sample.ids for sample in samples])
        logits: torch.Tensor = self.network(input_ids=ids, attention_mask=mask).logits
        return logits

    def answer(self, queries: Sequence[Classify]) -> Answers:
        known = {name.casefold(): int(i) for i, name in self.network.config.id2label.items()}
        if missing := [name for name in queries[0].item.space.names if name.casefold() not in known]:
            raise UserError(f"the model's head knows {some(known)}, and not {some(missing)}. Add --train.")
        encoded = list(map(self.text.encode, queries))

        def work(batch: list[int]) -> Answers:
            logits = self.logits([Sample(encoded[i][0], ()) for i in batch]).float()
            for i, row in zip(
                batch, (logits.softmax(1) if self._exclusive else logits.sigmoid()).tolist(), strict=True
            ):
                scores = {name: row[known[name.casefold()]] for name in queries[i].item.space.names}
                ids, prompt = encoded[i]
                yield (
                    i,
                    Answer(scores=scores, truncated=prompt is not queries[i].prompt, usage={"prompt_tokens": len(ids)}),
                )

        return self.in_batches([len(ids) for ids, _ in encoded], work)

    def _gold(self, lesson: Lesson) -> list[float]:
        return [float(name in lesson.target) for name in self.network.config.id2label.values()]

    def sample(self, lesson: Lesson) -> Sample:
        return Sample(self.text.encode(lesson.query)[0], (self._gold(lesson),))

    def start_from_priors(self, lessons: Sequence[Lesson]) -> None:
        """Set a fresh head's bias to the labels' rates, which would otherwise take it the first epoch to learn."""
        rates = (torch.tensor(list(map(self._gold, lessons))).sum(0) + 0.5) / (len(lessons) + 1)
        biases = [p for name, p in self.network.named_parameters() if name in self.fresh and p.shape == rates.shape]
        for bias in biases[-1:]:
            bias.data.copy_(rates.log() if self._exclusive else rates.logit())

    def loss(self, samples: Sequence[Sample]) -> torch.Tensor:
        if self._exclusive:
            return super().loss(samples)
        logits, smoothing = self.logits(samples).float(), self.options.label_smoothing
        gold = torch.tensor([sample.targets[0] for sample in samples], device=logits.device)
        return torch.nn.functional.binary_cross_entropy_with_logits(
            logits, gold * (1 - smoothing) + smoothing / 2, reduction="sum"
        )


class Embedder(Engine):
    """The mean of the last layer's states."""

    auto = AutoModel
    unused = ("pooler.",)

    def answer(self, queries: Sequence[Embed]) -> Answers:
        encoded = [self.text.spans(query.prompt.text) for query in queries]

        def work(batch: list[int]) -> Answers:
            limit = self.text.limit
            ids, mask = self.padded([encoded[i][0][: limit - 1] + encoded[i][0][limit - 1 :][-1:] for i in batch])
            states = self.network(input_ids=ids, attention_mask=mask).last_hidden_state.float()
            for i, row, length in zip(batch, states, mask.sum(1).tolist(), strict=True):
                offsets, whole = encoded[i][1][:length], list(range(length))
                spans = [
                    [n for n, (a, b) in enumerate(offsets) if a < end and b > start] for start, end in queries[i].spans
                ]
                vectors = [row[tokens or whole].mean(0).tolist() for tokens in spans or [whole]]
                yield i, Answer(vectors=vectors, truncated=len(encoded[i][0]) > limit)

        return self.in_batches([min(len(ids), self.text.limit) for ids, _ in encoded], work)
