"""Unicode's composed form, NFC, in which an accent typed apart and one built into its letter are the same text."""

import unicodedata
from itertools import groupby

import regex

COMPOSABLE = regex.compile(r"(?s)\p{L}[\p{M}\p{NFC_QC=Maybe}]+|.\p{M}+|\p{NFC_QC=No}")
"""The stretches that composing can change. Each can be composed on its own."""
_MANY_MARKS = regex.compile(r"\p{M}{64,}")


def _in_canonical_order(marks: regex.Match[str]) -> str:
    """`unicodedata` would take quadratic time to sort them."""
    decomposed = "".join(unicodedata.normalize("NFD", mark) for mark in marks[0])
    runs = groupby(decomposed, key=lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def composed(text: str) -> str:
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(_in_canonical_order, text))
