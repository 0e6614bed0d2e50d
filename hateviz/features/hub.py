"""Hugging Face models, opened as data: no code from a model's folder or repository is ever run."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pickle import UnpicklingError
from typing import Any, TypeAlias

import torch
import transformers
from tokenizers import Tokenizer

from hateviz.errors import HatevizError, first_line, quoted
from hateviz.features.slow_tokenizer import SlowTokenizer
from hateviz.naming import operation
from hateviz.places import given_path

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

AnyTokenizer: TypeAlias = Tokenizer | SlowTokenizer

# Each of these can name code, or a file in another format, to be loaded.
_UNSAFE_KEYS = (
    "_",
    "auto_map",
    "custom_pipelines",
    "quantization_config",
    "attn_implementation",
    "experts_implementation",
    "transformers_weights",
)


def _without_unsafe_keys(values: dict[Any, Any]) -> dict[Any, Any]:
    safe = {key: value for key, value in values.items() if not str(key).startswith(_UNSAFE_KEYS)}
    return {key: _without_unsafe_keys(value) if isinstance(value, dict) else value for key, value in safe.items()}


def safe_config(values: dict[str, Any]) -> Any:
    if values.get("model_type") not in transformers.CONFIG_MAPPING:
        raise HatevizError(
            f"The architecture {quoted(values.get('model_type'))} is not built into transformers, and hateviz never "
            f"runs a model's own code. Use {operation('import_predictions')} for this model."
        )
    return transformers.AutoConfig.for_model(**_without_unsafe_keys(values))


@contextmanager
def _refusing(source: str) -> Iterator[None]:
    try:
        yield
    except HatevizError:
        raise
    except UnpicklingError as error:
        raise HatevizError(
            f"The .bin weights of {quoted(source)} are damaged, or hold more than tensors. Nothing in them was run.\n"
            "Get the model again, as safetensors if you can."
        ) from error
    except Exception as error:  # the hub, the tokenizers and safetensors share no error class
        raise HatevizError(
            f"Could not load {quoted(source)}: {first_line(error)}.\nGive a Hugging Face name (which needs the "
            "network once), or a folder with config.json, the weights and a tokenizer."
        ) from error


def _located(source: str) -> str:
    """A folder by its path, and anything else as a name on the hub."""
    return str(folder) if source and (folder := given_path(source)).is_dir() else source


def read_config(source: str) -> Any:
    with _refusing(source):
        values = transformers.PretrainedConfig.get_config_dict(_located(source))[0]
        if not values:
            raise FileNotFoundError("it has no config.json")
        return safe_config(values)


def _check_complete(source: str, network: Any, missing: Collection[str]) -> None:
    """transformers fills the weights that a source lacks at random, and only logs it."""
    if network.base_model is network:
        # Masked language models come without a pooler, and hateviz pools an encoder's states itself.
        of_encoder, of_head = sorted(name for name in missing if not name.startswith("pooler.")), []
    else:
        prefix = f"{network.base_model_prefix}."
        of_encoder = sorted(name for name in missing if name.startswith(prefix) and ".pooler." not in name)
        of_head = list(missing)
    if of_encoder:
        raise HatevizError(
            f"{quoted(source)} lacks {len(of_encoder):,} of its encoder's weights, such as {quoted(of_encoder[0])}, "
            "so they would be random.\nDownload it again, or check that its config.json belongs to its weights."
        )
    if of_head:
        raise HatevizError(
            f"{quoted(source)} has no trained classification head. Fine-tune it first: "
            "train the transformer recipe with it as the encoder."
        )


def load_pretrained(source: str, auto_class: Any) -> tuple[Any, AnyTokenizer]:
    """The network, with every weight from the source, and its tokenizer."""
    config = read_config(source)
    with _refusing(source):
        place = _located(source)
        tokenizer = transformers.AutoTokenizer.from_pretrained(place, config=config, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise FileNotFoundError("it has no tokenizer files")
        is_fast = hasattr(tokenizer, "backend_tokenizer")
        backend = (
            Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
            if is_fast
            else SlowTokenizer.copy_of(tokenizer, place)
        )
        # Where a hub model has only .bin weights, transformers would ask an outside service to convert them.
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
        network, report = auto_class.from_pretrained(
            place,
            config=config,
            dtype=torch.float32,
            weights_only=True,
            ignore_mismatched_sizes=True,  # they are refused below, by name
            trust_remote_code=False,
            attn_implementation="eager",  # the only one that shows its attention
            output_loading_info=True,
        )
    if mismatched := sorted(name for name, *_ in report["mismatched_keys"]):
        raise HatevizError(
            f"In {quoted(source)}, {quoted(mismatched[0])} has another shape than config.json says.\n"
            "Check that the config belongs to the weights, and that its id2label has a name for every output."
        )
    _check_complete(source, network, report["missing_keys"])
    return network, backend


def build_empty(values: dict[str, Any], auto_class: Any) -> Any:
    return auto_class.from_config(
        safe_config(values), dtype=torch.float32, trust_remote_code=False, attn_implementation="eager"
    )


def restore_tokenizer(saved: str) -> AnyTokenizer:
    """From what its `to_str` gave."""
    values = json.loads(saved)
    return SlowTokenizer(**values) if "class_name" in values else Tokenizer.from_str(saved)


def most_tokens(config: Any, max_tokens: int) -> int:
    """Fewer where the architecture has no more positions. Some keep two for themselves."""
    positions = getattr(config, "max_position_embeddings", 0)  # XLNet's and T5's are relative, and have no end
    return min(max_tokens, (positions if positions > 0 else 512) - 2)


def truncating(tokenizer: AnyTokenizer, config: Any, max_tokens: int) -> AnyTokenizer:
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens(config, max_tokens))
    return tokenizer


def is_encoder(config: Any) -> bool:
    """Other classifiers find the end of a text by its token ids, or by the side that it is padded on."""
    return type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_encoder_decoder", False)
