"""What can be known of a pretrained model from its small files."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from bench_harness import UserError, digest_folder
from bench_plugins.models.hf.options import WeightsOptions

NOT_THE_MODEL = (
    *(".*", "readme*", "licen[cs]e*", "notice*", "notes*", "changelog*", "thumbs.db", "desktop.ini"),
    *("*.md", "*.rst", "*.pdf", "*.html", "*.ipynb", "*.log", "*.csv", "*.png", "*.jpg", "*.jpeg", "*.svg", "*.gif"),
    *("*results.json", "trainer_state.json", "training_args.bin", "optimizer.pt", "scheduler.pt", "rng_state*"),
    "events.out.tfevents.*",
)
"""Files that lie beside a model and that loading never reads. Any other may matter, so it counts."""


class Weights:
    def __init__(self, name: str, options: WeightsOptions) -> None:
        self.name, self.options = name, options
        self._is_local = Path(name).expanduser().is_dir()
        self._folder = Path(name).expanduser() if self._is_local else self._find_on_hub()
        self.config = self._read("config.json")
        if not self.config:
            raise UserError(f"the folder {name} has no config.json, so it holds no transformers model.")

    def _find_on_hub(self) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.name, "config.json", revision=self.options.revision)).parent
        except Exception as error:  # The client's errors share no base class.
            raise UserError(
                f"'{self.name}' is no model of `bench list models`, no folder, and could not be had from the hub "
                f"({type(error).__name__}). Check the name, the revision and the connection."
            ) from error

    def _has(self, file: str) -> bool:
        if not self._is_local and not (self._folder / file).exists():
            from huggingface_hub import hf_hub_download
            from huggingface_hub.errors import EntryNotFoundError

            try:
                hf_hub_download(self.name, file, revision=self.options.revision)
            except (EntryNotFoundError, OSError):
                return False
        return (self._folder / file).exists()

    def _read(self, file: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self._folder / file).read_bytes())) if self._has(file) else {}
        except ValueError as error:
            raise UserError(f"{self._folder / file} is damaged: {error}") from error

    @cached_property
    def revision(self) -> str:
        """The hub's commit, or a hash of a folder's content."""
        return digest_folder(self._folder, ignore=NOT_THE_MODEL) if self._is_local else self._folder.name

    @cached_property
    def former_revision(self) -> str:
        """The revision as the first release computed it, from every file in a folder."""
        return digest_folder(self._folder) if self._is_local else self._folder.name

    @property
    def source(self) -> dict[str, Any]:
        """The arguments of `from_pretrained` that find these weights."""
        return {
            "pretrained_model_name_or_path": str(self._folder) if self._is_local else self.name,
            "revision": self.options.revision,
            "trust_remote_code": self.options.trust_remote_code,
        }

    @property
    def architecture(self) -> str:
        return str((self.config.get("architectures") or [""])[0])

    @property
    def family(self) -> str:
        if self.config.get("is_encoder_decoder"):
            return "seq2seq"
        if self.architecture.endswith(("ForMaskedLM", "ForPreTraining")):
            return "masked"
        return "causal" if self.architecture.endswith(("ForCausalLM", "LMHeadModel", "Generation")) else "encoder"

    @cached_property
    def has_chat_template(self) -> bool:
        return bool(self._read("tokenizer_config.json").get("chat_template")) or self._has("chat_template.jinja")

    def describe(self) -> dict[str, Any]:
        from safetensors import safe_open

        facts: dict[str, Any] = {"revision": self.revision, "dtype": self.options.dtype}
        for path in self._folder.glob("*.safetensors"):
            with safe_open(path, "numpy") as file:
                shapes = [file.get_slice(key).get_shape() for key in file.keys()]  # noqa: SIM118
            # Old checkpoints hold attention masks too, which have four axes.
            sizes = [shape[0] * shape[-1] if len(shape) == 2 else shape[0] for shape in shapes if len(shape) in (1, 2)]
            facts["parameters"] = facts.get("parameters", 0) + sum(sizes)
        return facts
