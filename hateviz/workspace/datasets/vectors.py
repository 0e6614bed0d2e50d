"""Which sentence vectors a dataset uses. A workspace only names an encoder: downloading it takes the user's word."""

import re

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.features.defaults import DEFAULT_VECTORS, MULTILINGUAL, MULTILINGUAL_ENCODER, SMALL_ENCODER
from hateviz.features.downloads import is_at_hand
from hateviz.naming import operation
from hateviz.results.diagnostics import DatasetVectors
from hateviz.store.datasets import Dataset
from hateviz.text.languages import looks_english
from hateviz.workspace import preferences
from hateviz.workspace.storage import Storage

NOT_ENGLISH = (
    "These texts do not look English, but the default vectors know only English. Similar rows, topics, the map, "
    "adapting, and the queues suspect and repair all rest on them."
)
COST = "It is a download of about 480 MB, and slower."
_CHOSEN, _WARNED = "vectors", "vectors/warned"
_SAMPLE, _FEWEST_WORDS = 200, 200
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def chosen(storage: Storage, data: Dataset) -> str:
    """Empty until somebody has chosen. A path is no choice, since it could lead anywhere."""
    name = preferences.get(storage, data, _CHOSEN)
    return name if name == DEFAULT_VECTORS or _HUB_NAME.fullmatch(name) else ""


def encoder_of(storage: Storage, data: Dataset, asked: str | None = None) -> str:
    """The encoder that was asked for; else the dataset's, if it is on this machine; else the default."""
    if asked:
        return MULTILINGUAL_ENCODER if asked == MULTILINGUAL else asked
    name = chosen(storage, data)
    return name if name and is_at_hand(name) else DEFAULT_VECTORS


def missing(storage: Storage, data: Dataset) -> str:
    """Says so, where the dataset's encoder is not on this machine."""
    if not (name := chosen(storage, data)) or is_at_hand(name):
        return ""
    return f"This dataset's encoder, {name}, is not on this machine, so the English default vectors stand in."


def _is_english(storage: Storage, data: Dataset) -> bool:
    def judge() -> bool:
        rows = np.arange(0, len(data), max(1, len(data) // _SAMPLE))
        return looks_english(storage.texts(data, rows), _FEWEST_WORDS)

    return storage.cached("english", (data.id, data.revision), judge)


def needs_choosing(storage: Storage, data: Dataset) -> bool:
    return not _is_english(storage, data) and not chosen(storage, data)


def are_unsuited(storage: Storage, data: Dataset) -> bool:
    """To English vectors, unrelated texts of another language look alike."""
    return not _is_english(storage, data) and encoder_of(storage, data) in (DEFAULT_VECTORS, SMALL_ENCODER)


def warning(storage: Storage, data: Dataset) -> str:
    """For a caller that is about to use the dataset's vectors. That they do not suit it is said only once."""
    if absence := missing(storage, data):
        return f"{absence} Choose it again with {operation('vectors')} to download it."
    if preferences.get(storage, data, _WARNED) or not needs_choosing(storage, data):
        return ""
    preferences.put(storage, data, _WARNED, "yes")
    return f"{NOT_ENGLISH} Choose {quoted(MULTILINGUAL)} with {operation('vectors')}. {COST}"


def choose(storage: Storage, data: Dataset, name: str) -> None:
    """Download the encoder if need be, and remember it once it has worked."""
    from hateviz.features.sentence_vectors import open_encoder  # slow to import

    encoder = encoder_of(storage, data, name)
    if encoder != DEFAULT_VECTORS:
        if _HUB_NAME.fullmatch(encoder):
            open_encoder(encoder).encode([""])
        if not (_HUB_NAME.fullmatch(encoder) and is_at_hand(encoder)):
            raise HatevizError(
                f"A dataset cannot remember {quoted(name)}. Give {MULTILINGUAL}, {DEFAULT_VECTORS}, or a Hugging Face "
                "name such as owner/model. A folder has to be named each time that it is used."
            )
    preferences.put(storage, data, _CHOSEN, encoder)


def describe(storage: Storage, data: Dataset) -> DatasetVectors:
    remark = missing(storage, data) or NOT_ENGLISH * needs_choosing(storage, data)
    return {"dataset": data.name, "vectors": encoder_of(storage, data), "warnings": [remark] if remark else []}
