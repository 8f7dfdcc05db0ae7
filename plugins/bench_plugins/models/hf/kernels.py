"""Faster kernels for the same functions. The weights are untouched, so checkpoints stay plain."""

import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

USUAL_ROWS = 256


def cpu_has_bfloat16() -> bool:
    """Whether it has instructions for it. oneDNN also claims those where it emulates them, at a third of the speed."""
    has = torch.cpu.get_capabilities()
    return torch.backends.mkldnn.is_available() and any(map(has.get, ("avx512_bf16", "amx_bf16", "bf16")))


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Count numbers under 1e-38 as zero. T5's attention makes many, and Intel processors are slow on them.

    PyTorch's threads take this setting when they start, so a model is best loaded within it.
    """
    was_on = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_on)


def use_fast_kernels(network: torch.nn.Module) -> None:
    has_onednn = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")
    for module in list(network.modules()):
        for name, child in module.named_children():
            if isinstance(child, NewGELUActivation):  # One kernel for eight.
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
        if has_onednn and type(module) in (torch.nn.Linear, Conv1D) and "forward" not in vars(module):
            setattr(module, "forward", _PackedLinear(module))  # noqa: B010


class _PackedLinear:
    """A CPU matrix product on weights that oneDNN has laid out once. PyTorch's default library repacks them on
    every call, and on AMD processors leaves the widest instructions unused."""

    def __init__(self, layer: Any) -> None:
        self._layer, self._plain = layer, layer.forward
        self._packed: torch.Tensor | None = None
        self._dtypes = {torch.float32, *([torch.bfloat16] if cpu_has_bfloat16() else [])}

    def __call__(self, inputs: torch.Tensor) -> Any:
        weight = self._layer.weight
        if torch.is_grad_enabled():  # Training changes the weights.
            self._packed = None
            return self._plain(inputs)
        if not (inputs.is_cpu and inputs.numel() and inputs.dtype == weight.dtype in self._dtypes):
            return self._plain(inputs)
        if self._packed is None:
            rows = weight.T.contiguous() if isinstance(self._layer, Conv1D) else weight
            self._packed = torch.ops.mkldnn._reorder_linear_weight(rows, USUAL_ROWS)
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self._layer.bias, "none", [], "")
