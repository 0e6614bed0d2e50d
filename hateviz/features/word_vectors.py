"""Frozen word vectors: wordllama's subword table, or the part of a user's file that a model keeps."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol
from unicodedata import normalize

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse
from tokenizers import Tokenizer

from hateviz.errors import HatevizError
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.features.state import State
from hateviz.formats.spacy_vectors import open_table, read_spacy_vectors, vocab_folder
from hateviz.formats.vectors import check_vectors, read_vectors
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.schema import Floats

COMMON_WORDS = 50_000
"""Vector files list their words by frequency. This many are kept for texts that training never saw."""
_FILE_ENDINGS = (".txt", ".vec", ".bin", ".gz", ".zip")


class Vectors(Protocol):
    @property
    def size(self) -> int: ...

    def lookup(self, words: Sequence[str]) -> Floats: ...

    def state(self) -> State: ...


def unit_rows(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled.astype(np.float32)


def _unit_scale(table: Floats) -> Floats:
    """One factor for the whole table, so that the same settings suit any file."""
    values = table.astype(np.float32)
    return values / max(float(values.std()), 1e-9)


class SubwordVectors:
    """Reads the files in wordllama's wheel directly: its own loader goes to the network for one."""

    def __init__(self) -> None:
        spec = find_spec("wordllama")
        if spec is None or spec.origin is None:
            raise HatevizError("The default word vectors are missing. Run: pip install wordllama")
        package = Path(spec.origin).parent
        self._tokenizer = Tokenizer.from_file(str(package / "tokenizers" / "l2_supercat_tokenizer_config.json"))
        self._table = _unit_scale(load_file(package / "weights" / "l2_supercat_256.safetensors")["embedding.weight"])
        self.size = int(self._table.shape[1])

    def lookup(self, words: Sequence[str], average: bool = True) -> Floats:
        """The mean of each word's pieces. Given sentences, it gives sentence vectors."""
        pieces = [e.ids for e in self._tokenizer.encode_batch_fast(list(words), add_special_tokens=False)]
        sizes = np.array([len(ids) for ids in pieces], dtype=np.int64)
        shares = np.repeat(1 / np.maximum(sizes, 1) ** average, sizes).astype(np.float32)
        columns = [piece for ids in pieces for piece in ids]
        means = sparse.csr_matrix((shares, columns, np.cumsum([0, *sizes])), (len(words), len(self._table)))
        vectors: Floats = means @ self._table
        return vectors

    def state(self) -> State:
        return State(extras={"kind": DEFAULT_VECTORS})


@cache
def default_vectors() -> SubwordVectors:
    return SubwordVectors()


class TableVectors:
    """Travels inside the checkpoint, so the file is not needed again. Unknown words are zero."""

    def __init__(self, words: Sequence[str], table: Floats) -> None:
        self.words = list(words)
        self._rows = {word: row for row, word in enumerate(words)}
        self._table = table.astype(np.float16)
        self.size = int(table.shape[1])

    def lookup(self, words: Sequence[str]) -> Floats:
        vectors = np.zeros((len(words), self.size), dtype=np.float32)
        for position, word in enumerate(words):
            row = next((self._rows[form] for form in _spellings(word) if form in self._rows), None)
            if row is not None:
                vectors[position] = self._table[row]
        return vectors

    def state(self) -> State:
        return State({"table": self._table}, {"kind": "table", "words": self.words})


def _spellings(word: str) -> tuple[str, ...]:
    """Files differ in case, in how they write accents, and in whether an emoji carries its presentation selector."""
    return word, word.lower(), word.replace("\ufe0f", ""), word + "\ufe0f", normalize("NFD", word)


def names_encoder(source: str) -> bool:
    """Whether it is a Hugging Face folder, or a name on the hub such as owner/model, and no table of word vectors."""
    if (path := given_path(source)).exists():
        return (path / "config.json").is_file()
    is_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source) is not None
    return is_name and not path.parent.exists() and path.suffix not in _FILE_ENDINGS


def check_table(source: str) -> None:
    """Refuse a missing or damaged file or spaCy folder, without reading all of it."""
    if vocab := vocab_folder(path := given_path(source)):
        open_table(vocab)
    elif path.is_dir():
        raise HatevizError(
            f"{path} holds neither a spaCy pipeline's vectors nor a Hugging Face encoder. Name a vector file in it."
        )
    else:
        check_vectors(path)


def open_vectors(source: str, needed: Collection[str], progress: Progress) -> Vectors:
    return default_vectors() if source == DEFAULT_VECTORS else read_table(given_path(source), needed, progress)


def read_table(path: Path, needed: Collection[str], progress: Progress) -> TableVectors:
    if vocab := vocab_folder(path):  # its rows are in no order of frequency, so all are kept
        progress(0.0, f"Reading {path.name}")
        words, table = read_spacy_vectors(vocab)
    else:
        spellings = {form for word in needed for form in _spellings(word)}
        words, table = read_vectors(path, lambda place, word: place < COMMON_WORDS or word in spellings, progress)
    return TableVectors(words, _unit_scale(table))


def restore_vectors(state: State) -> Vectors:
    if state.extras["kind"] == DEFAULT_VECTORS:
        return default_vectors()
    return TableVectors(state.extras["words"], state.arrays["table"])
