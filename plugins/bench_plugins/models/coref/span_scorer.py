"""The network that scores pairs of spans, for `streamline` and `e2e-coref`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

BUCKETS = 10
FEATURE_SIZE = 20
SPANS_AT_ONCE = 512
PAIRS_AT_ONCE = 20_000


def _bucket(counts: Tensor) -> Tensor:
    """The bucket of each count. 0 to 4 have one each, and larger counts share one for each power of two."""
    return torch.where(counts < 5, counts, counts.clamp(min=1).log2().long() + 3).clamp(0, BUCKETS - 1)


@dataclass(frozen=True, kw_only=True)
class _Spans:
    """What is computed once for each mention."""

    starts: Tensor
    ends: Tensor
    parts: Tensor
    """For each layer: the first piece's state, the last's, and the attention-weighted content."""
    vectors: Tensor
    as_first: Tensor
    as_second: Tensor


class PairScorer(nn.Module):
    """Scores pairs a slice at a time, so that memory grows with a document's mentions and not with its pairs.

    `damping` scales the spans' vectors down, so that how two spans relate is learnt before what each is.
    """

    def __init__(self, size: int, hidden: int, *, layers: int, damping: float) -> None:
        super().__init__()
        self.layers = layers
        self.damping = damping
        span = 3 * size + FEATURE_SIZE
        self.attention = nn.Linear(size, 1)
        self.width = nn.Embedding(BUCKETS, FEATURE_SIZE)
        self.tokens_apart = nn.Embedding(BUCKETS, FEATURE_SIZE)
        self.mentions_apart = nn.Embedding(BUCKETS, FEATURE_SIZE)
        self.first = nn.Linear(span, hidden)
        self.second = nn.Linear(span, hidden)
        self.both = nn.Linear(span + 2 * FEATURE_SIZE + 3 * layers, hidden)
        self.top = nn.Sequential(nn.ReLU(), nn.Dropout(0.3), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.dropout = nn.Dropout(0.3)

    def forward(self, states: Tensor, pieces: Sequence[list[int]], pairs: Tensor) -> Tensor:
        """A logit for each (antecedent, mention). A span is the mean of the layers, and each layer gives cosines."""
        score = partial(self._logits, self._spans(states, pieces))
        slices = pairs.split(PAIRS_AT_ONCE)
        if len(slices) > 1 and torch.is_grad_enabled():
            # Each slice is computed again in the backward pass, so that no two are held at once.
            return torch.cat([checkpoint(score, some, use_reentrant=False) for some in slices]).float()
        return torch.cat([score(some) for some in slices]).float()

    def _spans(self, states: Tensor, pieces: Sequence[list[int]]) -> _Spans:
        starts = torch.tensor([positions[0] for positions in pieces], device=states.device)
        ends = torch.tensor([positions[-1] for positions in pieces], device=states.device)
        slices = zip(starts.split(SPANS_AT_ONCE), ends.split(SPANS_AT_ONCE), strict=True)
        parts = torch.cat([self._parts(states, *some) for some in slices], dim=2)
        vectors = torch.cat([*parts.mean(0), self.width(_bucket(ends - starts))], dim=1)
        alone = self.dropout(vectors) / self.damping
        as_first = self.first(alone)
        as_second = self.second(alone)
        return _Spans(starts=starts, ends=ends, parts=parts, vectors=vectors, as_first=as_first, as_second=as_second)

    def _parts(self, states: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """The `parts` of some spans, as `_Spans` describes them."""
        low = int(starts.min())
        high = int(ends.max()) + 1
        states = nn.functional.layer_norm(states[:, low:high].float(), states.shape[2:])
        places = torch.arange(low, high, device=states.device)
        outside = (places < starts[:, None]) | (places > ends[:, None])
        content = self.attention(states.mean(0)).T.masked_fill(outside, -torch.inf).softmax(1) @ states
        return torch.stack([states[:, starts - low], states[:, ends - low], content.to(states.dtype)], dim=1)

    def _logits(self, spans: _Spans, pairs: Tensor) -> Tensor:
        i, j = pairs.T
        tokens_apart = self.tokens_apart(_bucket(spans.starts[j] - spans.ends[i]))
        mentions_apart = self.mentions_apart(_bucket(j - i))
        product = self.dropout(spans.vectors[i] * spans.vectors[j]) / self.damping
        both = self.both(torch.cat([product, tokens_apart, mentions_apart, _cosines(spans.parts, i, j)], dim=1))
        logits: Tensor = self.top(spans.as_first[i] + spans.as_second[j] + both)[:, 0]
        return logits


def _cosines(parts: Tensor, i: Tensor, j: Tensor) -> Tensor:
    """For each pair, ten times the cosine of each part in each layer. Only the mentions of these pairs are compared."""
    firsts, rows = i.unique(return_inverse=True)
    seconds, columns = j.unique(return_inverse=True)
    by_layer = [(layer[:, firsts] @ layer[:, seconds].mT)[:, rows, columns] for layer in parts]
    return 10 * torch.cat(by_layer).T / parts.shape[-1]
