"""The base of the coreference models that stand on a pretrained encoder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from typing_extensions import override

from bench_harness import Model
from bench_plugins.models.hf.options import WeightsOptions
from bench_plugins.models.hf.weights import Weights, damaged_checkpoint


class EncoderModel(Model):
    """A model whose answers depend on the revision of its encoder."""

    def __init__(self, encoder: str, options: WeightsOptions) -> None:
        self._weights = Weights(encoder, options)
        self._corrections: dict[str, Any] = {}
        """Where the model works otherwise than in the first release. Most have none, and keep their keys."""

    @override
    def fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.revision, **self._corrections}

    @override
    def former_fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.former_revision, **self._corrections}

    @override
    def describe(self) -> Mapping[str, Any]:
        return self._weights.describe()


def check_tensors(path: Path) -> None:
    """Refuse a checkpoint whose file of tensors is lost or cut off. None is loaded."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy"):
            pass
    except (SafetensorError, FileNotFoundError) as error:
        raise damaged_checkpoint(path.parent, f"{path.name} cannot be read") from error
