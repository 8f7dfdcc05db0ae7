"""Faster kernels for the same functions. The weights are untouched, so checkpoints stay plain."""

import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from bench_plugins.models.hf.precision import HALF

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
        if not isinstance(module, torch.nn.Linear | Conv1D) or "forward" in vars(module):
            continue
        if type(module) not in (torch.nn.Linear, Conv1D):  # A subclass, such as a quantised layer, has its own product.
            continue
        if module.weight.dtype in dtypes:
            vars(module)["forward"] = _PackedLinear(module, dtypes)
        elif module.weight.dtype in HALF and _is_x86() and not cpu_has_bfloat16():
            vars(module)["forward"] = partial(_widened_product, module, module.forward)


def _is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def _widened_product(layer: Any, plain: Callable[[torch.Tensor], Any], inputs: torch.Tensor) -> Any:
    """A product of half weights through fp32, for a CPU on which PyTorch would emulate it, many times slower."""
    if not inputs.is_cpu or torch.is_grad_enabled():
        return plain(inputs)
    weight = layer.weight.float()
    bias = None if layer.bias is None else layer.bias.float()
    product = torch.nn.functional.linear(inputs.float(), weight.T if isinstance(layer, Conv1D) else weight, bias)
    return product.to(inputs.dtype)


def _packable_dtypes() -> set[torch.dtype]:
    """The types for which this build of PyTorch has the private oneDNN calls, and they give the right product."""
    if not (_is_x86() and torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled):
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
