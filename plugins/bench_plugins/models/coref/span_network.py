"""The network of `streamline` and `e2e-coref`, with the loss and the pair scores of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from bench_harness import Document, Lesson
from bench_plugins.models.coref.options import SpanOptions
from bench_plugins.models.coref.reading import Passage, Reader
from bench_plugins.models.coref.rules import pair_of
from bench_plugins.models.hf.training import Learner
from bench_plugins.models.hf.weights import Weights

BUCKETS, FEATURE_SIZE, SCORER_RATE, PAIRS_AT_ONCE = 10, 20, 1e-3, 20_000
Pairs = Sequence[tuple[int, int]]


def _bucket(counts: Tensor) -> Tensor:
    """0 to 4 each, then by powers of two."""
    return torch.where(counts < 5, counts, counts.clamp(min=1).log2().long() + 3).clamp(0, BUCKETS - 1)


class PairScorer(nn.Module):
    def __init__(self, size: int, hidden: int, *, layers: int, damping: float) -> None:
        """`damping` scales the spans' vectors down, so that how two spans relate is learnt before what each is."""
        super().__init__()
        self.layers, self.damping = layers, damping
        self.attention = nn.Linear(size, 1)
        self.width, self.tokens_apart, self.mentions_apart = (nn.Embedding(BUCKETS, FEATURE_SIZE) for _ in range(3))
        span = 3 * size + FEATURE_SIZE
        self.first, self.second = nn.Linear(span, hidden), nn.Linear(span, hidden)
        self.both = nn.Linear(span + 2 * FEATURE_SIZE + 3 * layers, hidden)
        self.top = nn.Sequential(nn.ReLU(), nn.Dropout(0.3), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.dropout = nn.Dropout(0.3)

    def forward(self, states: Tensor, pieces: Sequence[list[int]], pairs: Tensor) -> Tensor:
        """A logit for each (antecedent, mention). A span is the mean of the layers, and each layer gives cosines."""
        states = nn.functional.layer_norm(states, states.shape[2:])
        starts, ends = (torch.tensor([p[at] for p in pieces], device=states.device) for at in (0, -1))
        places = torch.arange(states.shape[1], device=states.device)
        outside = (places < starts[:, None]) | (places > ends[:, None])
        content = self.attention(states.mean(0)).T.masked_fill(outside, -torch.inf).softmax(1) @ states
        parts = torch.stack([states[:, starts], states[:, ends], content.to(states.dtype)], dim=1)
        spans = torch.cat([*parts.mean(0), self.width(_bucket(ends - starts))], dim=1)
        cosines = 10 * (parts @ parts.mT).flatten(0, 1) / parts.shape[-1]
        alone = self.dropout(spans) / self.damping
        first, second = self.first(alone), self.second(alone)
        logits = []
        for i, j in (chunk.T for chunk in pairs.split(PAIRS_AT_ONCE)):
            apart = [self.tokens_apart(_bucket(starts[j] - ends[i])), self.mentions_apart(_bucket(j - i))]
            product = self.dropout(spans[i] * spans[j]) / self.damping
            both = self.both(torch.cat([product, *apart, cosines[:, i, j].T], dim=1))
            logits.append(self.top(first[i] + second[j] + both)[:, 0])
        return torch.cat(logits).float()


@dataclass(frozen=True)
class Sample:
    document: Document
    pairs: Pairs
    gold: Sequence[bool]


class SpanLearner(Learner[Sample]):
    def __init__(self, weights: Weights, options: SpanOptions, folder: Path | None, *, ranks: bool) -> None:
        tuned = {"pretrained_model_name_or_path": str(folder), "revision": None} if folder and ranks else {}
        self._reader, self._ranks = Reader(weights, weights.source | tuned), ranks
        encoder = self._reader.network
        # A frozen encoder cannot move what the scorer needs into its last layer, so all of its layers are read.
        layers, damping = (1, 4) if ranks else (encoder.config.num_hidden_layers + 1, 12)
        self._scorer = PairScorer(encoder.config.hidden_size, options.hidden, layers=layers, damping=damping)
        self._scorer.to(encoder.device)
        if folder:
            self._scorer.load_state_dict(load_file(folder / "scorer.safetensors"))
        self.module = nn.ModuleList([self._scorer, *([encoder] if ranks else [])]).eval()
        small = encoder.num_parameters() < 50e6
        self.rates = [(p, SCORER_RATE if ranks else options.lr or SCORER_RATE) for p in self._scorer.parameters()]
        if ranks:
            self.rates += [(p, options.lr or (1e-4 if small else 2e-5)) for p in encoder.parameters()]
        self._passages: dict[Document, Passage] = {}
        self._frozen: dict[Document, Tensor] = {}

    def _logits(self, document: Document, pairs: Pairs) -> Tensor:
        if (passage := self._passages.get(document)) is None:
            passage = self._reader.passage(document, (document.sentences[span.first] for span in document.mentions))
        if (states := self._frozen.get(document)) is None:
            with torch.set_grad_enabled(self._ranks and self.module.training):
                states = self._reader.states(passage, self._scorer.layers)
            if not self._ranks:  # The mean is the document's topic. Half precision halves what training keeps.
                states = (states - states.mean(1, keepdim=True)).half()
        if self.module.training:
            self._passages[document] = passage
            if not self._ranks:
                self._frozen[document] = states
        pieces = [passage.pieces[i] for i in range(len(document.mentions))]
        logits: Tensor = self._scorer(states.float(), pieces, torch.tensor(pairs, device=states.device))
        return logits

    def _antecedents(self, document: Document, pairs: Pairs) -> Tensor:
        """Row j has the log-probability of each earlier mention as j's antecedent, and at j that of having none."""
        distinct = sorted(set(pairs))
        logits, size = self._logits(document, distinct), len(document.mentions)
        table = logits.new_full((size, size), -1e4).fill_diagonal_(0)
        table[[j for _, j in distinct], [i for i, _ in distinct]] = logits
        return table.log_softmax(1)

    def scores(self, document: Document, pairs: Pairs) -> list[float]:
        with torch.no_grad():
            if not self._ranks:
                return self._logits(document, pairs).sigmoid().tolist()
            # The chance that two mentions end up in one chain, if each draws its antecedent.
            links = self._antecedents(document, pairs).exp().cpu()
            same = torch.eye(len(links))
            for j in range(1, len(links)):
                same[j, :j] = same[:j, j] = links[j, :j] @ same[:j, :j]
            return [min(1.0, float(same[i, j])) for i, j in pairs]

    def samples(self, lessons: Sequence[Lesson], rng: Random) -> list[Sample]:
        documents: dict[Document, dict[tuple[int, int], bool]] = {}
        for lesson in lessons:
            a, b = pair_of(lesson.query)
            documents.setdefault(a.document, {})[a.index, b.index] = bool(lesson.target)
        return [Sample(document, list(gold), list(gold.values())) for document, gold in documents.items()]

    def length(self, sample: Sample) -> int:
        return 0  # Documents go through one at a time, so there is no padding to save.

    def weight(self, sample: Sample) -> int:
        return len(sample.document.mentions if self._ranks else sample.pairs)

    def loss(self, samples: Sequence[Sample]) -> Tensor:
        return torch.stack(list(map(self._marginal_loss if self._ranks else self._pair_loss, samples))).sum()

    def _pair_loss(self, sample: Sample) -> Tensor:
        logits = self._logits(sample.document, sample.pairs)
        return nn.functional.binary_cross_entropy_with_logits(logits, logits.new_tensor(sample.gold), reduction="sum")

    def _marginal_loss(self, sample: Sample) -> Tensor:
        table = self._antecedents(sample.document, sample.pairs)
        right = torch.zeros_like(table, dtype=torch.bool)
        right[[j for _, j in sample.pairs], [i for i, _ in sample.pairs]] = right.new_tensor(sample.gold)
        right |= torch.diag(~right.any(1))
        return -table.masked_fill(~right, -torch.inf).logsumexp(1).sum()

    def save(self, folder: Path) -> None:
        save_file(self._scorer.state_dict(), folder / "scorer.safetensors")
        if self._ranks:
            self._reader.network.save_pretrained(folder)
            self._reader.tokenizer.save_pretrained(folder)
