"""Everything about a row that could give its class away: its terms, its form, and the user's columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from hateviz.analysis.terms import term_key
from hateviz.errors import quoted
from hateviz.progress import Progress
from hateviz.schema import Bools
from hateviz.text.ignoring import ANY_LINK, site_of
from hateviz.text.words import Word, split_words

WORD, PHRASE, HASHTAG, NAME, IDENTITY, LINK, EMOJI = TERM_KINDS = (
    "word",
    "phrase",
    "hashtag",
    "name",
    "identity",
    "link",
    "emoji",
)
LENGTH, STYLE, COLUMN = "length", "style", "column"
FEWEST_ROWS = 5
_KIND_OF_WORD = {"word": WORD, "number": WORD, "hashtag": HASHTAG, "mention": NAME, "emoji": EMOJI, "emoticon": EMOJI}
_CHARACTERS_READ = 5000
_NEARLY_ALWAYS, _MOST_NAMES = 0.8, 0.3
"""Where more of the words than the second are nearly always capitalised, as in German, capitals mark no name."""
_TAILS = (0.03, 0.1, 0.25)
_MOST_CODES = 20
"""A column with more numbers than this holds amounts."""


@dataclass(frozen=True)
class Cue:
    term: str
    """In its most common spelling, or else a description."""
    kind: str
    family: str = ""
    """Cues that say nearly the same, such as the values of one column, share one."""
    words: tuple[int, ...] = ()
    """Of a phrase, the cues that are its words."""


@dataclass(frozen=True)
class Cues:
    each: list[Cue]
    matrix: sparse.csc_matrix
    """Rows by cues, 0 or 1."""


def _terms(words: Sequence[Word]) -> Iterator[tuple[str, str]]:
    for word in words:
        if word.kind in _KIND_OF_WORD:
            yield word.text, _KIND_OF_WORD[word.kind]
        elif word.kind == "url":
            yield from ((link, LINK) for link in (site_of(word.text), ANY_LINK) if link)


def _form(texts: Sequence[Sequence[Word]]) -> Iterator[tuple[Cue, Bools]]:
    lengths = np.array([sum(word.kind != "punctuation" for word in words) for words in texts])
    for short, long in np.quantile(lengths, [[tail, 1 - tail] for tail in _TAILS]).astype(int):
        yield Cue(f"length of at most {short} words", LENGTH, LENGTH), lengths <= short
        yield Cue(f"length of at least {long} words", LENGTH, LENGTH), lengths >= long
    for kind in ("hashtag", "mention", "emoji"):
        yield Cue(f"any {kind}", STYLE), np.array([any(word.kind == kind for word in words) for words in texts])


def _amount(cell: str) -> float:
    try:
        return float(cell or "nan")
    except ValueError:
        return np.inf


def _of_column(name: str, cells: Sequence[str]) -> Iterator[tuple[Cue, Bools]]:
    counts, family = Counter(cells), f"{COLUMN} {name}"
    if len(counts) > _MOST_CODES and not np.isinf(amounts := np.array(list(map(_amount, cells)))).any():
        for low, high in np.nanquantile(amounts, [[tail, 1 - tail] for tail in _TAILS], method="nearest"):
            yield Cue(f"{name} is at most {low:.10g}", COLUMN, family), amounts <= low
            yield Cue(f"{name} is at least {high:.10g}", COLUMN, family), amounts >= high
    column = np.array(cells, dtype=object)
    for value, n in counts.most_common(200):
        if n >= FEWEST_ROWS:
            yield Cue(f"{name} is {quoted(value) if value else 'empty'}", COLUMN, family), column == value


def _names(texts: Sequence[Sequence[Word]]) -> set[str]:
    """The words that have a capital even in the middle of a sentence."""
    uses, capitalised = Counter[str](), Counter[str]()
    for words in texts:
        for before, word in pairwise(words):
            if before.kind == word.kind == "word" and len(word.text) > 1:
                uses[key := term_key(word.text)] += 1
                capitalised[key] += word.text[0].isupper()
    common = [key for key, n in uses.items() if n >= 3]
    names = {key for key in common if capitalised[key] >= _NEARLY_ALWAYS * uses[key] and not key.startswith("i'")}
    return names if len(names) <= _MOST_NAMES * len(common) else set()


def find_cues(texts: Sequence[str], columns: Mapping[str, Sequence[str]], progress: Progress) -> Cues:
    """Every word of two rows or more, since rare ones explain their rows too, and whatever else is in enough."""
    rows_of: dict[tuple[str, ...], list[int]] = {}
    spellings: dict[tuple[str, ...], Counter[tuple[str, str]]] = {}
    split = []
    for row, text in enumerate(texts):
        if not row % 1000:
            progress(row / len(texts), "Reading the texts")
        split.append(words := split_words(text[:_CHARACTERS_READ]))
        found: dict[tuple[str, ...], tuple[str, str]] = {
            (term_key(term),): (term, kind) for term, kind in _terms(words)
        }
        for one, other in pairwise(words):
            if one.kind == other.kind == "word":
                phrase = one.text + " " * (one.end < other.start) + other.text
                found[term_key(one.text), term_key(other.text)] = phrase, PHRASE
        for key, spelling in found.items():
            (rows := rows_of.setdefault(key, [])).append(row)
            if len(rows) > 1:
                spellings.setdefault(key, Counter())[spelling] += 1

    keys = [key for key in spellings if len(key) == 1 or len(rows_of[key]) >= FEWEST_ROWS]
    number, names = {key: index for index, key in enumerate(keys)}, _names(split)
    each, holders = [], [np.array(rows_of[key]) for key in keys]
    for key in keys:
        term, kind = spellings[key].most_common(1)[0][0]
        parts = tuple(number[(part,)] for part in key) if kind == PHRASE else ()
        each.append(Cue(term, NAME if kind == WORD and key[0] in names else kind, words=parts))
    for cue, flags in [*_form(split), *(pair for column in columns.items() for pair in _of_column(*column))]:
        each.append(cue)
        holders.append(np.flatnonzero(flags))
    ends = np.cumsum([0, *map(len, holders)])
    return Cues(each, sparse.csc_matrix((np.ones(ends[-1]), np.concatenate(holders), ends), (len(texts), len(each))))
