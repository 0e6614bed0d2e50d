"""The word vectors in a spaCy pipeline's folder, read without spaCy. None of its files is a pickle."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgpack
import numpy as np
from numpy.typing import NDArray

from hateviz.errors import HatevizError, first_line
from hateviz.schema import Floats

_MULTIPLIER, _SHIFT = np.uint64(0xC6A4A7935BD1E995), np.uint64(47)


def vocab_folder(folder: Path) -> Path | None:
    """Where the vectors lie, given that folder, its pipeline, or the installed package around the pipeline."""
    places = (folder, folder / "vocab", *sorted(folder.glob("*/vocab")))
    return next((place for place in places if (place / "key2row").is_file()), None)


def string_keys(words: Sequence[str]) -> NDArray[np.uint64]:
    """spaCy's key for each word: MurmurHash64A with seed 1. Words of one length are hashed together."""
    encoded, by_length = [word.encode(errors="replace") for word in words], defaultdict(list)
    for position, word in enumerate(encoded):
        by_length[len(word)].append(position)
    keys = np.zeros(len(words), dtype=np.uint64)
    for length, positions in by_length.items():
        whole = length // 8
        filled = b"".join(encoded[position].ljust(8 * whole + 8, b"\0") for position in positions)
        *blocks, tail = np.frombuffer(filled, "<u8").reshape(len(positions), -1).T
        state = np.full(len(positions), length, dtype=np.uint64) * _MULTIPLIER ^ np.uint64(1)
        for block in blocks:
            mixed = block * _MULTIPLIER
            state = (state ^ (mixed ^ mixed >> _SHIFT) * _MULTIPLIER) * _MULTIPLIER
        if length % 8:
            state = (state ^ tail) * _MULTIPLIER
        state = (state ^ state >> _SHIFT) * _MULTIPLIER
        keys[positions] = state ^ state >> _SHIFT
    return keys


def _damaged(vocab: Path, cause: str) -> HatevizError:
    return HatevizError(f"The spaCy vectors in {vocab} are damaged: {cause}. Download them again.")


def open_table(vocab: Path) -> Floats:
    """Mapped from the disk, so that checking it reads only its head."""
    try:
        options = json.loads((vocab / "vectors.cfg").read_bytes()) if (vocab / "vectors.cfg").is_file() else {}
        is_table = options.get("mode", "default") == "default"
        table: Floats = np.lib.format.open_memmap(vocab / "vectors", "r")
    except (OSError, ValueError, AttributeError) as error:
        raise _damaged(vocab, first_line(error)) from error
    if not is_table or table.ndim != 2 or not table.size or table.dtype.kind != "f":
        raise HatevizError(f"{vocab.parent} has no table of word vectors. Use a pipeline such as en_core_web_lg.")
    return table


def read_spacy_vectors(vocab: Path) -> tuple[list[str], Floats]:
    """Every word, but for those that share the vector of their lower-case form."""
    table = open_table(vocab)
    try:
        strings = json.loads((vocab / "strings.json").read_bytes())
        row_of_key = msgpack.unpackb((vocab / "key2row").read_bytes(), strict_map_key=False)
        keys = string_keys(strings).tolist()
        rows = {word: row_of_key[key] for word, key in zip(strings, keys, strict=True) if key in row_of_key}
        # spaCy numbers its own labels, such as "agent" and "mark", so those words have a key only with a capital.
        rows = {word.lower(): row for word, row in rows.items() if word.istitle()} | rows
        words = [word for word, row in rows.items() if word == word.lower() or rows.get(word.lower()) != row]
        vectors = np.array(table[[rows[word] for word in words]], dtype=np.float32)
    except (OSError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise _damaged(vocab, first_line(error)) from error
    if not words or not np.isfinite(vectors).all():
        raise _damaged(vocab, "no word has a usable vector")
    return words, vectors
