"""The model that the core sees. It hands each kind of query to an engine, which it loads at first need."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench_harness import (
    Answer,
    Choose,
    Classify,
    Context,
    Embed,
    Generate,
    Likelihood,
    Model,
    Query,
    Training,
    UserError,
)
from bench_plugins.models.hf.options import TransformersOptions
from bench_plugins.models.hf.processes import launched_processes
from bench_plugins.models.hf.weights import Weights

if TYPE_CHECKING:
    from bench_plugins.models.hf.engine import Engine
    from bench_plugins.models.hf.text import TextEncoder


class Transformers(Model):
    def __init__(self, options: TransformersOptions, context: Context) -> None:
        self._options, self._weights = options, Weights(context.argument, options)
        self._family = options.family or self._weights.family
        generates = self._family in ("causal", "seq2seq")
        self._chat = generates and options.chat is not False and self._weights.has_chat_template
        if not self._chat and (options.chat or options.system or options.thinking):
            raise UserError(f"model.chat, system and thinking need a chat template, and {context.argument} uses none.")
        if generates:
            # A model that thinks first has no answer to score straight after the prompt.
            self.kinds = self.trainable = frozenset({Generate} if options.thinking else {Choose, Generate, Likelihood})
        else:
            self.trainable = frozenset({Choose, Classify})
            self.kinds = self.trainable | {Embed}
            fitted = Classify if self._weights.architecture.endswith("ForSequenceClassification") else None
            self.needs_fit = self.trainable - {Choose if self._family == "masked" else fitted}
        traits = {self._family, "validates", "ignores-group", *(["chat"] if self._chat else [])}
        self.traits = frozenset(traits if generates else {*traits, "masked", "closed-labels", "fixed-labels"})
        self.processes = launched_processes(options.device)
        self._checkpoint: Path | None = None
        self._engines: dict[str, Engine] = {}

    def fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.revision}

    def former_fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.former_revision}

    def describe(self) -> Mapping[str, Any]:
        facts = {"family": self._family, "chat": self._chat, **self._weights.describe()}
        return facts | {key: value for engine in self._engines.values() for key, value in engine.describe().items()}

    @cached_property
    def _text(self) -> "TextEncoder":
        from bench_plugins.models.hf.text import TextEncoder

        return TextEncoder(self._weights, self._options, family=self._family, chat=self._chat)

    def render(self, query: Query) -> Query:
        return self._text.render(query)

    def _role(self, query: Query) -> str:
        if self._family in ("causal", "seq2seq"):
            return self._family
        return "classifier" if isinstance(query, Classify) else "embedder" if isinstance(query, Embed) else "masked"

    def _load(self, query: Query, *, fresh: bool = False) -> "Engine":
        from bench_plugins.models.hf import causal, encoders, masked, seq2seq

        engines: dict[str, type[Engine]] = {
            "causal": causal.Causal,
            "seq2seq": seq2seq.Seq2Seq,
            "masked": masked.Masked,
            "classifier": encoders.Classifier,
            "embedder": encoders.Embedder,
        }
        source = self._weights.source
        if self._checkpoint:
            source |= {"pretrained_model_name_or_path": str(self._checkpoint), "revision": None}
        head = query.item.space if fresh and isinstance(query, Classify) else None
        role = self._role(query)
        self._engines[role] = engines[role](source, self._text, self._options, head=head, fresh=fresh)
        return self._engines[role]

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        from bench_plugins.models.hf.kernels import without_subnormals

        for kind in dict.fromkeys(map(type, queries)):
            positions = [i for i, query in enumerate(queries) if type(query) is kind]
            first = queries[positions[0]]
            with without_subnormals():
                engine = self._engines.get(self._role(first)) or self._load(first)
                for i, answer in engine.answer([queries[i] for i in positions]):
                    yield positions[i], answer

    def fit(self, training: Training) -> Mapping[str, Any]:
        import torch

        from bench_plugins.models.hf.kernels import without_subnormals
        from bench_plugins.models.hf.learner import PretrainedLearner
        from bench_plugins.models.hf.training import train

        self._checkpoint, self._engines = None, {}
        lessons = training.lessons(0)
        torch.manual_seed(training.seed)  # For a fresh head, and the same in every process.
        from_second = replace(training, lessons=lambda epoch: training.lessons(epoch) if epoch else lessons)
        with without_subnormals():
            learner = PretrainedLearner(self._load(lessons[0].query, fresh=True), lessons, self._options)
            return train(learner, from_second, self._options, self)

    def restore(self, folder: Path) -> None:
        if folder != self._checkpoint:
            self._checkpoint, self._engines = folder, {}
