"""Which encoders are on this machine already. Asking needs neither torch nor the network."""

from contextlib import suppress
from pathlib import Path

from hateviz.features.defaults import DEFAULT_VECTORS

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")


def downloaded_folder(name: str) -> Path | None:
    """Where a Hugging Face model lies. Its weights are fetched last, so with them it is whole."""
    from huggingface_hub import try_to_load_from_cache  # slow to import

    for weights in _WEIGHTS:
        with suppress(ValueError):  # not a name that the hub could have
            if isinstance(file := try_to_load_from_cache(name, weights), str):
                return Path(file).parent
    return None


def is_at_hand(name: str) -> bool:
    return name == DEFAULT_VECTORS or downloaded_folder(name) is not None
