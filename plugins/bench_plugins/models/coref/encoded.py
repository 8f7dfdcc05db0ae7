"""The base of the coreference models that stand on a pretrained encoder."""

from collections.abc import Mapping
from typing import Any

from typing_extensions import override

from bench_harness import Model
from bench_plugins.models.hf.options import WeightsOptions
from bench_plugins.models.hf.weights import Weights


class EncoderModel(Model):
    """A model whose answers depend on the revision of its encoder."""

    def __init__(self, encoder: str, options: WeightsOptions) -> None:
        self._weights = Weights(encoder, options)

    @override
    def fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.revision}

    @override
    def former_fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.former_revision}

    @override
    def describe(self) -> Mapping[str, Any]:
        return self._weights.describe()
