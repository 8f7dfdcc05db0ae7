"""Loading networks and tokenizers, quietly and with plain errors."""

from collections.abc import Mapping
from typing import Any

import torch
import transformers

from bench_harness import UserError
from bench_plugins.models.hf.kernels import use_fast_kernels
from bench_plugins.models.hf.options import WeightsOptions

transformers.logging.set_verbosity_error()


def from_pretrained(auto: Any, source: Mapping[str, Any], **settings: Any) -> Any:
    try:
        return auto.from_pretrained(**source, **settings)
    except Exception as error:  # Damaged files raise whatever their parser does.
        if is_out_of_memory(error):
            raise UserError(
                "the model does not fit in memory. Try model.dtype=bfloat16 or model.device_map=auto."
            ) from error
        name, cause = source["pretrained_model_name_or_path"], str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            cause = "it comes with its own code. If you trust that, add -o model.trust_remote_code=true."
        raise UserError(f"cannot load {name}: {cause}") from error


def choose_device(name: str | None) -> torch.device:
    from accelerate import PartialState

    if name is None:
        return torch.device(PartialState().device)
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UserError(f"the device '{name}' cannot be used here: {str(error).splitlines()[0]}") from error


def load_network(
    auto: Any, source: Mapping[str, Any], options: WeightsOptions, *, device_map: str | None = None, **settings: Any
) -> tuple[Any, set[str]]:
    """The network, ready to answer, and the names of the parameters that its files did not have."""
    transformers.logging.disable_progress_bar()
    dtype = getattr(torch, options.dtype)
    network, report = from_pretrained(
        auto, source, dtype=dtype, device_map=device_map, output_loading_info=True, **settings
    )
    use_fast_kernels(network)
    if device_map is None:
        network.to(choose_device(options.device))
    return network.eval(), {*report["missing_keys"], *(entry[0] for entry in report["mismatched_keys"])}


def is_out_of_memory(error: BaseException) -> bool:
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def position_limit(config: Mapping[str, Any], tokenizer: Any) -> int:
    """The most tokens that the model takes. T5 has relative positions, so only its tokenizer's habit would limit it."""
    config = config.get("text_config", config)
    positions = config.get("max_position_embeddings") or config.get("n_positions") or 2048
    if "relative_attention_num_buckets" in config and config.get("is_encoder_decoder"):
        return 2048
    # RoBERTa and its kin count positions from 2, and their tokenizers know it.
    return int(tokenizer.model_max_length if 0 < positions - tokenizer.model_max_length <= 2 else positions)
