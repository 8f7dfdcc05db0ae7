"""The one training loop. Each step is seeded by its number, so a resumed run ends as an unbroken one would."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from random import Random
from typing import Any, Generic, TypeVar

import torch
from accelerate.utils import reduce

from bench_harness import Lesson, Model, Training, UserError, log, progress, seeded
from bench_plugins.models.hf.kernels import cpu_has_bfloat16
from bench_plugins.models.hf.loading import is_out_of_memory
from bench_plugins.models.hf.options import TrainingOptions

S = TypeVar("S")
BATCHES_SORTED_TOGETHER = 50
STEPS_IN_A_POINT = 20


class Learner(ABC, Generic[S]):
    module: torch.nn.Module
    rates: Sequence[tuple[torch.nn.Parameter, float]]
    """The parameters to train, each with its peak learning rate."""

    @abstractmethod
    def samples(self, lessons: Sequence[Lesson], rng: Random) -> list[S]: ...

    @abstractmethod
    def length(self, sample: S) -> int:
        """Samples of like length are batched together."""

    @abstractmethod
    def weight(self, sample: S) -> int:
        """The number of terms that it adds to the loss."""

    @abstractmethod
    def loss(self, samples: Sequence[S]) -> torch.Tensor:
        """Summed over all terms."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...


@dataclass
class State:
    epoch: int = 0
    batch: int = 0
    steps: int = 0
    lessons: int = 0
    seconds: float = 0
    """Spent on steps, in all attempts."""
    share: float = 0
    """Of the training that is done."""
    recent: list[float] = field(default_factory=list)
    loss_curve: list[tuple[int, float]] = field(default_factory=list)
    dev_curve: list[tuple[int, float]] = field(default_factory=list)


def train(learner: Learner[S], training: Training, options: TrainingOptions, model: Model) -> dict[str, Any]:
    """Leave the best epoch's weights in the folder, and return the curves."""
    return _Loop(learner, training, options, model).run()


class _Loop(Generic[S]):
    def __init__(self, learner: Learner[S], training: Training, options: TrainingOptions, model: Model) -> None:
        self._learner, self._training, self._options, self._model = learner, training, options, model
        self._parameters = [parameter for parameter, _ in learner.rates]
        self._device = self._parameters[0].device
        groups: dict[tuple[float, bool], list[torch.nn.Parameter]] = {}
        for parameter, rate in learner.rates:
            groups.setdefault((rate, parameter.dim() > 1), []).append(parameter)
        settings = [
            {"params": group, "peak": rate, "weight_decay": options.weight_decay * decays}
            for (rate, decays), group in groups.items()
        ]
        self._optimizer = torch.optim.AdamW(settings, fused=True)
        self._scaler = torch.amp.GradScaler(self._device.type, enabled=options.mixed_precision == "fp16")
        self._precision = {"no": None, "bf16": torch.bfloat16, "fp16": torch.float16}[options.mixed_precision]
        if self._precision == torch.bfloat16 and self._device.type == "cpu" and not cpu_has_bfloat16():
            log.warning("this processor has no instructions for bf16, so training is in fp32.")
            self._precision = None
        self._at_once = options.train_batch_size
        self._state, self._best = State(), list[torch.Tensor]()
        self._file, self._saved = training.folder / "resume.pt", time.monotonic()

    def run(self) -> dict[str, Any]:
        self._resume()
        state, options, processes = self._state, self._options, self._model.processes
        with progress("training", total=1) as bar:
            bar.update(state.share)
            while state.share < 1 or state.batch:
                batches = self._batches()
                self._learner.module.train()
                while state.batch < len(batches) and state.share < 1:
                    started, before = time.monotonic(), state.share
                    ahead = max(
                        (state.epoch + (state.batch + 1) / len(batches)) / options.epochs,
                        (state.steps + 1) / (options.max_steps or math.inf),
                    )
                    self._step(batches[state.batch], (before + max(before, ahead)) / 2)
                    state.seconds += processes.broadcast(time.monotonic() - started)
                    state.share = min(1, max(ahead, state.seconds / 60 / (options.max_minutes or math.inf)))
                    bar.note = self._note()
                    bar.update(state.share - before)
                    if time.monotonic() - self._saved >= 60 * options.save_minutes:
                        self._save_state()
                self._end_epoch()
        self._load(self._best)
        if processes.rank == 0:
            self._learner.save(self._training.folder)
            self._file.unlink(missing_ok=True)
        scores = [score for _, score in state.dev_curve]
        facts = {name: getattr(state, name) for name in ("steps", "lessons", "loss_curve", "dev_curve")}
        rate = min(rate for _, rate in self._learner.rates)
        return {
            **facts,
            "best_epoch": scores.index(max(scores)) + 1,
            "lr": rate,
            "step_seconds": round(state.seconds, 1),
        }

    def _batches(self) -> list[list[S]]:
        """The epoch's steps. Samples are shuffled, then sorted by length within stretches, which saves padding."""
        rng = seeded(self._training.seed, "epoch", self._state.epoch)
        samples = self._learner.samples(self._training.lessons(self._state.epoch), rng)
        rng.shuffle(samples)
        size = self._options.train_batch_size * self._options.accumulation
        stretch = size * BATCHES_SORTED_TOGETHER
        samples = [
            x
            for at in range(0, len(samples), stretch)
            for x in sorted(samples[at : at + stretch], key=self._learner.length)
        ]
        batches = [samples[at : at + size] for at in range(0, len(samples), size)]
        rng.shuffle(batches)
        return batches

    def _rate(self, share: float) -> float:
        warmup, schedule = self._options.warmup, self._options.schedule
        if share < warmup:
            return share / warmup
        fallen = (share - warmup) / (1 - warmup)
        return {"linear": 1 - fallen, "cosine": (1 + math.cos(math.pi * fallen)) / 2, "constant": 1.0}[schedule]

    def _step(self, batch: list[S], share: float) -> None:
        state, processes = self._state, self._model.processes
        loss = self._gradients(batch[processes.rank :: processes.size], sum(map(self._learner.weight, batch)))
        if processes.size > 1:
            loss = sum(processes.gather(loss))
            self._add_up_gradients()
        if not math.isfinite(loss):
            raise UserError(f"the loss is not a number at step {state.steps + 1}. Lower model.lr, or avoid fp16.")
        for group in self._optimizer.param_groups:
            group["lr"] = group["peak"] * self._rate(share)
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        state.steps, state.batch, state.lessons = state.steps + 1, state.batch + 1, state.lessons + len(batch)
        state.recent.append(loss)
        if len(state.recent) == STEPS_IN_A_POINT:
            self._add_point()

    def _gradients(self, samples: list[S], weight: int) -> float:
        """This process's part of the mean loss. Out of memory halves what goes through at once, and not the step."""
        while True:
            torch.manual_seed(
                seeded(self._training.seed, self._state.steps, self._model.processes.rank).getrandbits(63)
            )
            self._optimizer.zero_grad()
            total = 0.0
            try:
                for at in range(0, len(samples), self._at_once):
                    with torch.autocast(self._device.type, self._precision, enabled=self._precision is not None):
                        loss = self._learner.loss(samples[at : at + self._at_once]) / weight
                    self._scaler.scale(loss).backward()
                    total += loss.item()
                return total
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if (half := min(self._at_once, len(samples)) // 2) == 0:
                    raise UserError(
                        "out of memory on one lesson. Try model.gradient_checkpointing or lora_rank."
                    ) from error
                self._at_once = half
                log.warning("out of memory: going on with %d lessons at once.", half)

    def _add_up_gradients(self) -> None:
        used = self._model.processes.gather([parameter.grad is not None for parameter in self._parameters])
        parameters = [parameter for parameter, *flags in zip(self._parameters, *used, strict=True) if any(flags)]
        flat = torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters])
        for parameter, part in zip(parameters, reduce(flat, "sum").split([p.numel() for p in parameters]), strict=True):
            parameter.grad = part.view_as(parameter).to(parameter.dtype)

    def _add_point(self) -> None:
        state = self._state
        if state.recent:
            state.loss_curve.append((state.steps, round(sum(state.recent) / len(state.recent), 5)))
            state.recent = []

    def _note(self) -> str:
        state = self._state
        curves = {
            "loss": state.loss_curve or [(0, sum(state.recent) / max(1, len(state.recent)))],
            "dev": state.dev_curve,
        }
        return ", ".join(
            [f"epoch {state.epoch + 1}", *(f"{name} {curve[-1][1]:.3f}" for name, curve in curves.items() if curve)]
        )

    def _end_epoch(self) -> None:
        state = self._state
        self._add_point()
        self._learner.module.eval()
        score = self._training.validate(self._model)
        if all(score > earlier for _, earlier in state.dev_curve):
            self._best = [parameter.detach().to("cpu", copy=True) for parameter in self._parameters]
        state.dev_curve.append((state.steps, score))
        if self._model.processes.rank == 0:
            log.info("%s", self._note())
        state.epoch, state.batch = state.epoch + 1, 0
        if state.share < 1:
            self._save_state()

    def _load(self, values: Sequence[torch.Tensor]) -> None:
        for parameter, value in zip(self._parameters, values, strict=True):
            parameter.data.copy_(value)

    def _save_state(self) -> None:
        if self._model.processes.rank == 0:
            content = {
                "state": asdict(self._state),
                "weights": [parameter.detach() for parameter in self._parameters],
                "best": self._best,
                "optimizer": self._optimizer.state_dict(),
                "scaler": self._scaler.state_dict(),
            }
            with self._file.with_suffix(".part").open("wb") as file:
                try:
                    torch.save(content, file)
                except RuntimeError as error:  # Closing the half-written archive hides a Ctrl-C or a full disk.
                    raise error.__context__ or error from None
            self._file.with_suffix(".part").replace(self._file)
        self._saved = time.monotonic()

    def _resume(self) -> None:
        if not self._model.processes.broadcast(self._file.exists()):
            return
        content = torch.load(self._file, map_location="cpu", weights_only=True)
        self._state, self._best = State(**content["state"]), content["best"]
        self._load(content["weights"])
        self._optimizer.load_state_dict(content["optimizer"])
        self._scaler.load_state_dict(content["scaler"])
        log.info("resuming the training from step %d", self._state.steps)
