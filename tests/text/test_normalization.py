from unicodedata import normalize

from hypothesis import example, given
from hypothesis import strategies as st

from hateviz.text.copies import copy_key, searchable
from hateviz.text.normalization import composed
from hateviz.text.repair import repair, repair_with_spans
from hateviz.text.steps import token_texts, tokenize
from hateviz.text.words import split_words

STEPS = ("split_hashtags", "spell_emoji", "lower")
# Accents in either order, Korean, letters that NFC takes apart, signs that it replaces, and damaged text.
PIECES = [*"ae #!=1", *"\u0301\u0323\u0338\u0344", *"éệ한\u1112\u1161\u11ab", *"\u0958\u0f73\u2adc\u212b\u2000\uf900"]
texts = st.lists(st.text(max_size=3) | st.sampled_from([*PIECES, "Ã©", "eÌ\x81", "&#769;", "&amp;", "🇳🇿"])).map("".join)


@given(texts)
@example("#CaféÑandú tiếng Việt 한국어 ≠ cafÃ© e&#769;")
def test_equivalent_texts_have_the_same_words_tokens_copy_key_and_search_text(text):
    forms = text, normalize("NFC", text), normalize("NFD", text)
    for read in (repair, copy_key, searchable, lambda form: token_texts(form, STEPS)):
        assert read(forms[0]) == read(forms[1]) == read(forms[2])
    for form in forms:
        assert repair_with_spans(form)[0] == repair(form) == normalize("NFC", repair(form))
        assert tokenize(form, STEPS).texts == token_texts(form, STEPS)


def test_composed_words_keep_their_place_in_the_original():
    words = ["Café", ",", "#Ñandú", "tiếng", "한국어", "≠", "\u0958"]
    text = normalize("NFD", "Café, #Ñandú tiếng 한국어 ≠ ") + "\u0958"
    assert [word.text for word in split_words(text)] == [normalize("NFC", word) for word in words]
    assert [text[word.start : word.end] for word in split_words(text)] == [
        *(normalize("NFD", word) for word in words[:-1]),
        "\u0958",
    ]


@given(st.text("\u0301\u0316\u0323\u0344\u0f73\u093e\u0338", min_size=64, max_size=200))
def test_a_long_run_of_marks_is_composed_as_unicode_says(marks):
    assert composed(f"e{marks}a") == normalize("NFC", f"e{marks}a")
