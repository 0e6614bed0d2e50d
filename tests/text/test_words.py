import sys
from itertools import pairwise

import pytest
import regex
from hypothesis import example, given
from hypothesis import strategies as st

from hateviz.text.copies import copy_key, searchable
from hateviz.text.languages import looks_english
from hateviz.text.steps import STEPS, token_texts, tokenize
from hateviz.text.words import split_words

PAPER_STEPS = (
    "strip_hash",
    "drop_mentions",
    "mark_repeats",
    "split_contractions",
    "placeholders",
    "spell_emoji",
    "lower",
)
FAMILY, FLAG = "👨‍👩‍👧", "🇳🇿"
messy_texts = st.lists(
    st.one_of(st.text(max_size=6), st.sampled_from([" ", "&amp;", "Ã©", "ðŸ˜‚", FAMILY, "#Tag", "@me", "don't"])),
    max_size=12,
).map("".join)


@given(messy_texts)
def test_words_never_overlap_and_every_token_has_an_owner(text):
    tokens = tokenize(text, tuple(STEPS)[::-1])
    assert all(0 <= word.start < word.end <= len(text) for word in tokens.words)
    assert all(one.end <= other.start for one, other in pairwise(tokens.words))
    assert len(tokens.owners) == len(tokens.texts)
    assert tokens.owners == sorted(tokens.owners)


@given(messy_texts | st.text("()+-.123 @#:a\u0301\u200d\n", max_size=40), st.sampled_from([None, 3]))
@example("call +1 (555) 123-4567 :) now", None)
def test_the_quick_way_to_tokens_gives_the_same_ones(text, most):
    assert token_texts(text, PAPER_STEPS, most) == tokenize(text, PAPER_STEPS, most).texts


def test_repaired_words_keep_their_place_in_the_original():
    text = f"cafÃ© &amp; {FAMILY}{FLAG} שלום"
    assert [(word.text, text[word.start : word.end]) for word in split_words(text)] == [
        ("café", "cafÃ©"),
        ("&", "&amp;"),
        (FAMILY, FAMILY),
        (FLAG, FLAG),
        ("שלום", "שלום"),
    ]


@pytest.mark.parametrize(
    ("steps", "text", "expected"),
    [
        (PAPER_STEPS, "@you Can't!!! #Wall 12 http://a.b/c :)", "can not ! repeat wall number url smile"),
        (("split_hashtags", "lower"), "#BuildTheUSAWall", "build the usa wall"),
        (("drop_stop_words", "drop_punctuation"), "the cat, and a dog!", "cat dog"),
    ],
)
def test_preprocessing(steps, text, expected):
    assert tokenize(text, steps).texts == expected.split()


def test_copies_ignore_case_spacing_mentions_and_links_but_not_words():
    assert copy_key("@a Tea &amp; cake  http://x.y") == copy_key("tea & CAKE") != copy_key("tea & cakes")
    assert copy_key("@a") != copy_key("@b")


def test_every_kind_of_space_is_searched_as_one():
    spaces = [character for character in map(chr, range(sys.maxunicode)) if character.isspace()]
    assert {searchable(f"{space}a{space}{more}b{space}") for space in spaces for more in ("", " ")} == {"a b"}


def test_other_languages_are_not_taken_for_english():
    assert looks_english(["I think that the weather will be fine for the match on Sunday"])
    assert not looks_english(
        ["Creo que el tiempo será bueno para el partido del domingo, y no me importa si llueve un poco"]
    )


@given(st.lists(st.sampled_from(["🇳", "🇿", "👍", "🏽", "\u200d", "\ufe0f", FAMILY, "1\ufe0f\u20e3"])))
def test_emoji_are_cut_where_unicode_cuts_them(pieces):
    text = "👍" + "".join(pieces)
    assert [word.text for word in split_words(text)] == regex.findall(r"\X", text)


@pytest.mark.parametrize(
    ("text", "words"),
    [(FLAG * 50_000, 50_000), ("👨\u200d" * 100_000, 1), ("e" + "\u0301\u0316" * 50_000, 1)],
    ids=["flags", "joined", "marks"],
)
def test_a_flood_of_signs_is_read_to_its_end(text, words):
    """Each of these takes minutes where the time is quadratic."""
    tokens = tokenize(text, PAPER_STEPS)
    assert (len(tokens.words), tokens.words[-1].end, tokens.owners[-1]) == (words, len(text), words - 1)


def test_an_entity_that_was_escaped_many_times_is_one_sign():
    assert [word.text for word in split_words("&" + "amp;" * 50_000 + "lt; &amp;amp;")] == ["<", "&"]
