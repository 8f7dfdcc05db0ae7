"""What all families share: a loaded network, batches by token budget, and the output layer only where it is read."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch

from bench_harness import LOG_ZERO, Answer, Choose, LabelSpace, Lesson, Query, UserError, log, some
from bench_plugins.models.hf.loading import is_out_of_memory, load_network
from bench_plugins.models.hf.options import TransformersOptions
from bench_plugins.models.hf.text import Ids, TextEncoder

T = TypeVar("T")
Answers = Iterator[tuple[int, Answer]]


@dataclass(frozen=True, slots=True)
class Sample:
    """A lesson as ids: the loss is on `targets`, which are read from position `start` on."""

    ids: Ids
    targets: tuple[Any, ...]
    start: int = 0


class Engine(ABC):
    auto: Any
    """The transformers class that loads the network."""
    unused: tuple[str, ...] = ()
    """Parts of the network that the weights need not have."""

    def __init__(
        self,
        source: Mapping[str, Any],
        text: TextEncoder,
        options: TransformersOptions,
        *,
        head: LabelSpace | None,
        fresh: bool,
    ) -> None:
        self.text, self.options = text, options
        self.network, self.fresh = load_network(
            self.auto, source, options, device_map=options.device_map, **self._head(head)
        )
        missing = sorted(name for name in self.fresh if not name.startswith(self.unused))
        if missing and not fresh:
            raise UserError(f"the model has no weights for {some(missing, 3)}. Add --train, or check model.family.")
        self.device: torch.device = self.network.device
        self.tokens = options.batch_tokens or (1536 if self.device.type == "cpu" else 32_768)
        # transformers renamed this argument, and models with their own code have the old name.
        self.cache_name = (
            "cache" if "cache" in inspect.signature(self.network.forward).parameters else "past_key_values"
        )

    def _head(self, space: LabelSpace | None) -> dict[str, Any]:
        return {}

    def describe(self) -> dict[str, Any]:
        return {"device": self.device.type}

    @abstractmethod
    def answer(self, queries: Sequence[Any]) -> Answers:
        """Queries of one kind."""

    def sample(self, lesson: Lesson) -> Sample:
        raise NotImplementedError

    def logits(self, samples: Sequence[Sample]) -> torch.Tensor:
        """A row for each of the samples' targets."""
        ids, mask = self.padded([sample.ids for sample in samples])
        with self.reading([(row, x.start + i) for row, x in enumerate(samples) for i in range(len(x.targets))]):
            logits: torch.Tensor = self.network(input_ids=ids, attention_mask=mask, **self._no_cache).logits[0]
        return logits

    _no_cache: Mapping[str, bool] = {}

    def loss(self, samples: Sequence[Sample]) -> torch.Tensor:
        """Summed over the samples' targets."""
        logits = self.logits(samples).float()
        targets = torch.tensor([target for sample in samples for target in sample.targets], device=logits.device)
        smoothing = self.options.label_smoothing
        return torch.nn.functional.cross_entropy(logits, targets, reduction="sum", label_smoothing=smoothing)

    def padded(self, rows: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """Ids and their mask. Padding goes on the right, where it moves no position."""
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.text.pad)
        ids[mask] = np.concatenate(rows)
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(mask).long().to(self.device)

    @contextmanager
    def reading(self, places: Sequence[tuple[int, int]]) -> Iterator[None]:
        """Apply the output layer only at these (row, position)s. The logits are then one row of that length."""
        rows, positions = [row for row, _ in places], [position for _, position in places]
        layer = self.network.get_output_embeddings()
        with layer.register_forward_pre_hook(lambda _, inputs: inputs[0][rows, positions][None]):
            yield

    def in_batches(
        self, sizes: Sequence[int], work: Callable[[list[int]], Iterable[T]], *, scale: int = 1
    ) -> Iterator[T]:
        """Call `work` on positions in `sizes`, longest first. Out of memory halves the batch and goes on."""
        order, done = sorted(range(len(sizes)), key=lambda i: -sizes[i]), 0
        while done < len(order):
            longest = sizes[order[done]]
            batch = order[
                done : done + min(max(1, scale * self.tokens // longest), self.options.batch_size or len(order))
            ]
            try:
                with torch.inference_mode():
                    results = list(work(batch))
            except (RuntimeError, MemoryError) as error:
                self.shrink(error, len(batch) * longest // scale if len(batch) > 1 else 0)
                continue
            done += len(batch)
            yield from results

    def shrink(self, error: BaseException, tokens: int) -> None:
        """After an error in a pass of this many tokens, halve the budget, or raise if that cannot help."""
        if not is_out_of_memory(error):
            raise error
        if tokens <= 1:
            raise UserError(
                "out of memory on a single prompt. Try model.dtype=bfloat16 or model.max_length."
            ) from error
        self.tokens = tokens // 2
        log.warning("out of memory: going on with batches of %d tokens.", self.tokens)


def log_probabilities(logits: torch.Tensor, tokens: Sequence[int], query: Choose) -> list[float]:
    """Those of some tokens, from one row of logits, after the query's temperature and top-k."""
    logits = logits.float() / query.temperature
    if query.top_k is not None and query.top_k < len(logits):
        logits = logits.masked_fill(logits < logits.topk(query.top_k).values[-1], -torch.inf)
    values = logits[list(tokens)] - logits.logsumexp(0)
    if values.isnan().any():
        raise UserError("the model's scores are not numbers. Try model.dtype=float32.")
    return values.tolist()


def summed(spellings: Iterable[float]) -> float:
    """An option's log-probability, from those of its spellings."""
    return max(LOG_ZERO, float(np.logaddexp.reduce(list(spellings))))


def target_text(lesson: Lesson) -> str:
    """The lesson's answer as it follows the prompt."""
    query: Query = lesson.query
    if isinstance(query, Choose):
        return next(choice.spellings[0] for choice in query.options if choice.name == lesson.target)
    return str(lesson.target) if query.prompt.question[-1:].isspace() else f" {lesson.target}"
