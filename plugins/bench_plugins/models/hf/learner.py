"""A pretrained network, as the training loop sees it."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch

from bench_harness import Choose, Lesson, UserError, import_extra
from bench_plugins.models.hf.encoders import Classifier
from bench_plugins.models.hf.engine import Engine, Sample
from bench_plugins.models.hf.kernels import cpu_has_bfloat16
from bench_plugins.models.hf.options import TransformersOptions
from bench_plugins.models.hf.training import Learner

FRESH_RATE = 10
"""A fresh head learns this many times faster than the pretrained weights."""


class PretrainedLearner(Learner[Sample]):
    def __init__(self, engine: Engine, lessons: Sequence[Lesson], options: TransformersOptions) -> None:
        if options.dtype == "float16" or (options.device_map and options.lora_rank is None):
            raise UserError(
                "train with model.mixed_precision in place of float16, and with device_map only under LoRA."
            )
        self._engine, self._options, self.module = engine, options, engine.network
        fresh = [parameter for name, parameter in self.module.named_parameters() if name in engine.fresh]
        if isinstance(engine, Classifier):
            engine.start_from_priors(lessons)
        if options.dropout is not None:
            _set_dropout(self.module, options.dropout)
        if options.mixed_precision == "bf16" and engine.device.type == "cpu" and cpu_has_bfloat16():
            engine.network.set_attn_implementation("eager")  # The fused kernel's backward pass is slow there.
        if options.gradient_checkpointing:
            engine.network.activation_checkpointing_enable({"use_reentrant": False})
        self._adapted: Any = None
        if options.lora_rank:
            peft = import_extra("peft", extra="lora")
            transposed = any(type(module).__name__ == "Conv1D" for module in self.module.modules())
            settings = {"r": options.lora_rank, "lora_alpha": 2 * options.lora_rank, "fan_in_fan_out": transposed}
            self._adapted = peft.get_peft_model(
                engine.network, peft.LoraConfig(target_modules="all-linear", **settings)
            )
        rate, is_fresh = options.lr or self._usual_rate(), {id(parameter.requires_grad_()) for parameter in fresh}
        self.rates = [
            (p, rate * (FRESH_RATE if id(p) in is_fresh else 1)) for p in self.module.parameters() if p.requires_grad
        ]

    def _usual_rate(self) -> float:
        if self._options.lora_rank:
            return 5e-4
        if self._engine.network.config.model_type.endswith("t5"):  # Its weights are far larger than others'.
            return 5e-4
        size = sum(parameter.numel() for parameter in self.module.parameters())
        return 1.5e-4 if size < 50e6 else 4e-5 if size < 200e6 else 1e-5

    def samples(self, lessons: Sequence[Lesson], rng: Random) -> list[Sample]:
        ratio = self._options.negatives
        if ratio == "auto":
            ratio = 5 if isinstance(lessons[0].query, Choose) else "all"
        positives, negatives = ([lesson for lesson in lessons if lesson.negative == side] for side in (False, True))
        if ratio != "all" and positives:
            negatives = rng.sample(negatives, min(len(negatives), round(ratio * len(positives))))
        return list(map(self._engine.sample, positives + negatives))

    def length(self, sample: Sample) -> int:
        return len(sample.ids)

    def weight(self, sample: Sample) -> int:
        return len(sample.targets)

    def loss(self, samples: Sequence[Sample]) -> torch.Tensor:
        return self._engine.loss(samples)

    def save(self, folder: Path) -> None:
        (self._adapted.merge_and_unload() if self._adapted else self._engine.network).save_pretrained(folder)
        self._engine.text.tokenizer.save_pretrained(folder)


def _set_dropout(network: torch.nn.Module, rate: float) -> None:
    for module in network.modules():
        names = (
            ["p"] if isinstance(module, torch.nn.Dropout) else ["dropout", "attention_dropout", "activation_dropout"]
        )
        for name in names:
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, rate)
