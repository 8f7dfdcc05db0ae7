"""A small network from rows of features to logits, and its training."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bench_harness import Array

HIDDEN = 96
PEAK_RATE = 3e-3
WEIGHT_DECAY = 0.1
ROWS_AT_ONCE = 65_536
STEPS_AT_LEAST = 300
"""A small training set gets more epochs, until it has had this many steps."""


class Scorer(nn.Module):
    """Standardises its features, and gives a logit for each row. It is small, so it always runs on the CPU."""

    centre: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.layers = nn.Sequential(
            nn.Linear(features, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN // 2), nn.ReLU(), nn.Linear(HIDDEN // 2, 1)
        )

    def forward(self, rows: Tensor) -> Tensor:
        """A logit for each row."""
        logits: Tensor = self.layers((rows - self.centre) / self.spread)
        return logits[..., 0]


class Ensemble(nn.Module):
    """Scorers that differ only in their random start, whose logits are averaged."""

    def __init__(self, scorers: Sequence[Scorer]) -> None:
        super().__init__()
        self.scorers = nn.ModuleList(scorers)

    @classmethod
    def restored(cls, tensors: Mapping[str, Tensor]) -> "Ensemble":
        """The ensemble whose `state_dict` is among these tensors."""
        state = {name: tensor for name, tensor in tensors.items() if name.startswith("scorers.")}
        ensemble = cls([Scorer(len(tensor)) for name, tensor in state.items() if name.endswith(".centre")])
        ensemble.load_state_dict(state)
        return ensemble

    def logits(self, rows: Array) -> Array:
        """A logit for each row."""
        parts = []
        with torch.inference_mode():
            for some in torch.from_numpy(rows).split(ROWS_AT_ONCE):
                by_scorer = torch.stack([scorer(some.float()) for scorer in self.scorers])
                parts.append(by_scorer.mean(0))
        return torch.cat(parts).numpy()


def train_scorer(rows: Array, loss: Callable[[Tensor, Tensor], Tensor], *, epochs: int, batch_size: int) -> Scorer:
    """A scorer trained on the items along the first axis of `rows`, whose last axis has the features.

    `loss` is given a batch's logits and the positions of its items.
    """
    items = torch.from_numpy(rows)
    scorer = Scorer(rows.shape[-1])
    flat = rows.reshape(-1, rows.shape[-1])
    drawn = torch.randperm(len(flat))[:ROWS_AT_ONCE].numpy()
    sample = flat[drawn].astype(np.float32)
    scorer.centre.copy_(torch.from_numpy(sample.mean(0)))
    scorer.spread.copy_(torch.from_numpy(sample.std(0) + 0.05))

    steps_in_an_epoch = math.ceil(len(items) / batch_size)
    epochs = max(epochs, STEPS_AT_LEAST // steps_in_an_epoch)
    optimizer = torch.optim.AdamW(scorer.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, PEAK_RATE, total_steps=epochs * steps_in_an_epoch)
    for _ in range(epochs):
        for batch in torch.randperm(len(items)).split(batch_size):
            optimizer.zero_grad()
            loss(scorer(items[batch].float()), batch).backward()
            optimizer.step()
            schedule.step()
    return scorer
