import random
import sys

import pytest
import regex

from hateviz.text.steps import BY_SIGN, STEPS, token_texts, tokenize
from hateviz.text.token_rows import token_rows
from hateviz.text.words import EMOTICONS, has_unspaced_script

FRAGMENTS = [
    *[" "] * 30,
    *EMOTICONS,
    *".?!,\")(:;'*#@-_/\n\t\0&+\u2019\u201d\u2026\u0301\u200d\ufe0f\u20e3\u2139\u0d4e\ud83d\ufdd0",
    *["the", "Cat", "don't", "x", "D", "URL", "[URL]", "[USER]", "www", "www.", "http", "https://", "a.b/c", "#BigTag"],
    *["été", "İß", "кот", "שלום", "他们喜欢猫", "ねこー", "แมวกินปลา", "，", "😂", "🇳🇿", "👨\u200d👩\u200d👧"],
    *["12", "555", "4567", "123-4567", "(555) 123-4567", "+1 555.123.4567", "(٥٥٥) ١٢٣-٤٥٦٧"],
    *["&amp;", "&#x4ed6;", "&#32;", "&nvlt;", "&ampx;", "Ã©", "ðŸ˜‚", "Ã¢â‚¬â„¢Ã¢â‚¬Â¦", "a" * 70],
]


def messy_texts(count, seed=0):
    draw = random.Random(seed)
    return ["".join(draw.choices(FRAGMENTS, k=draw.randrange(9))) for _ in range(count)]


@pytest.mark.parametrize("steps", [(), ("mask_addresses", "lower"), (BY_SIGN, "drop_punctuation"), tuple(STEPS)[::-1]])
def test_the_quick_ways_to_tokens_give_the_same_ones_as_the_way_that_keeps_places(steps):
    texts = messy_texts(2500)
    expected = [tokenize(text, steps).texts for text in texts]
    assert token_rows(texts, steps).lists() == expected
    assert [token_texts(text, steps) for text in texts] == expected


def test_no_texts_and_blank_texts_have_no_tokens():
    assert token_rows([], ("lower",)).lists() == []
    assert token_rows(["", "  "], ("lower",)).lists() == [[], []]


def test_the_quick_check_misses_no_sign_of_a_script_without_spaces():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    signs = regex.findall(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]", everything)
    assert all(map(has_unspaced_script, signs))
