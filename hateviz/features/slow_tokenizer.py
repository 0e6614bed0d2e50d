"""A tokenizer that transformers has only in Python, such as BERTweet's, with the methods of a `tokenizers` one."""

import json
import re
import tempfile
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import transformers
from transformers.utils.hub import cached_file

from hateviz.text.words import find_words

_SETTINGS_FILES = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
_PIECE_MARKS = re.compile(r"^(?:##|\u2581)(?=.)|(?<=.)(?:@@|</w>)$")

Span = tuple[int, int]
_NOWHERE = (0, 0)


def _letters(tokens: Sequence[str]) -> list[str]:
    return [_PIECE_MARKS.sub("", token) for token in tokens]


@dataclass(frozen=True)
class Encoding:
    tokenizer: Any
    text: str
    tokens: list[str]

    @cached_property
    def ids(self) -> list[int]:
        return list(self.tokenizer.build_inputs_with_special_tokens(self.tokenizer.convert_tokens_to_ids(self.tokens)))

    @cached_property
    def offsets(self) -> list[Span]:
        """For each id, the word that most of its token came from.

        Such a tokenizer keeps no offsets, and may rewrite a word, as `@name` to `@USER`. It rewrites the word
        alone in much the same way, so the letters of the text's tokens are lined up with those of each word's.
        """
        token_of = [index for index, letters in enumerate(_letters(self.tokens)) for _ in letters]
        spelled, word_of = "", list[Span]()
        for word in find_words(self.text):
            if len(spelled) > 1.2 * len(token_of) + 50:  # the rest was cut off
                break
            letters = "".join(_letters(self.tokenizer.tokenize(word.text)))
            spelled, word_of = spelled + letters, word_of + [(word.start, word.end)] * len(letters)
        sources = [Counter[Span]() for _ in self.tokens]
        matcher = SequenceMatcher(None, "".join(_letters(self.tokens)), spelled, autojunk=False)
        for in_text, in_words, size in matcher.get_matching_blocks():
            for step in range(size):
                sources[token_of[in_text + step]][word_of[in_words + step]] += 1
        spans = [words.most_common(1)[0][0] if words else _NOWHERE for words in sources]
        places = self.tokenizer.build_inputs_with_special_tokens([-1 - index for index in range(len(spans))])
        return [spans[-1 - place] if place < 0 else _NOWHERE for place in places]


class SlowTokenizer:
    """It is kept as the files that it came in, since not every such tokenizer can read back what it saves."""

    def __init__(self, class_name: str, files: Mapping[str, str]) -> None:
        """`files` are in Base64, by name. The class can only be one that is built into transformers."""
        kind = getattr(transformers, class_name)
        if not issubclass(kind, transformers.PythonBackend):
            raise ValueError(f"{class_name} is no tokenizer")
        with tempfile.TemporaryDirectory() as folder:
            for name in files.keys() & {*kind.vocab_files_names.values(), *_SETTINGS_FILES}:
                Path(folder, name).write_bytes(b64decode(files[name]))
            self._tokenizer = kind.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        self._saved = {"class_name": class_name, "files": dict(files)}
        self._most_tokens: int | None = None

    @classmethod
    def copy_of(cls, tokenizer: Any, source: str) -> Self:
        names = (*tokenizer.vocab_files_names.values(), *_SETTINGS_FILES)
        paths = {name: cached_file(source, name, _raise_exceptions_for_missing_entries=False) for name in names}
        files = {name: b64encode(Path(path).read_bytes()).decode() for name, path in paths.items() if path}
        return cls(type(tokenizer).__name__, files)

    def to_str(self) -> str:
        return json.dumps(self._saved)

    def no_padding(self) -> None:
        """It never pads."""

    def enable_truncation(self, length: int) -> None:
        self._most_tokens = length - self._tokenizer.num_special_tokens_to_add()

    def encode(self, text: str) -> Encoding:
        return Encoding(self._tokenizer, text, self._tokenizer.tokenize(text)[: self._most_tokens])

    def encode_batch(self, texts: Sequence[str]) -> list[Encoding]:
        return list(map(self.encode, texts))
