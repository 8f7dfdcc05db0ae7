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


def use_fast_kernels(network: torch.nn.Module, *, onednn: bool = True) -> None:
    """Give a network's activations one kernel for eight and, with `onednn`, its linear layers packed weights."""
    dtypes = _packable_dtypes() if onednn else set()
    for module in list(network.modules()):
        for name, child in module.named_children():
            if isinstance(child, NewGELUActivation):
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
        if dtypes and type(module) in (torch.nn.Linear, Conv1D) and "forward" not in vars(module):
            vars(module)["forward"] = _PackedLinear(module, dtypes)


def _packable_dtypes() -> set[torch.dtype]:
    """The types for which this build of PyTorch has the private oneDNN calls, and they give the right product."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if not (is_x86 and torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled):
        return set()
    candidates = [torch.float32, torch.bfloat16] if cpu_has_bfloat16() else [torch.float32]
    return set(filter(_packs_rightly, candidates))


def _packs_rightly(dtype: torch.dtype) -> bool:
    weight = torch.arange(6, dtype=dtype, device="cpu").view(2, 3)
    bias = weight[1, :2].clone()
    try:
        return torch.equal(_packed_product(weight, _pack(weight), bias), weight @ weight.T + bias)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _pack(weight: torch.Tensor) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS)


def _packed_product(inputs: torch.Tensor, packed: torch.Tensor, bias: torch.Tensor | None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")


class _PackedLinear:
    """A CPU matrix product on weights that oneDNN has laid out once.

    PyTorch's default library repacks them on every call, and on AMD processors leaves the widest instructions unused.
    """

    def __init__(self, layer: Any, dtypes: set[torch.dtype]) -> None:
        self._layer = layer
        self._plain = layer.forward
        self._dtypes = dtypes
        self._packed: torch.Tensor | None = None

    def __call__(self, inputs: torch.Tensor) -> Any:
        weight = self._layer.weight
        if torch.is_grad_enabled():  # Training changes the weights.
            self._packed = None
            return self._plain(inputs)
        if not (inputs.is_cpu and inputs.numel() and inputs.dtype == weight.dtype and weight.dtype in self._dtypes):
            return self._plain(inputs)
        if self._packed is None:
            self._packed = _pack(weight.T.contiguous() if isinstance(self._layer, Conv1D) else weight)
        return _packed_product(inputs, self._packed, self._layer.bias)
