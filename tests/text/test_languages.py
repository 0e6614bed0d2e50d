import pytest

from hateviz.text.languages import direction, looks_english


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @user: الطقس جميل https://example.org/a", "rtl"),
        ("iPhone החדש שלי איטי", "rtl"),
        ("مرحبا means hello in Arabic", "ltr"),
        ("שלום world", "rtl"),
        ("hello עולם", "ltr"),
        ("@user #שלום", "rtl"),
        ("123 😀", "ltr"),
    ],
)
def test_a_text_reads_the_way_that_most_of_its_words_do(text, expected):
    assert direction(text) == expected


def test_words_that_other_languages_share_with_english_do_not_make_a_text_english():
    assert not looks_english(["Eu vi a casa do meu amigo no fim da rua", "Was ist also in dem Haus am See so an?"])
    assert looks_english(["Guten Morgen"], fewest_words=100)
    assert looks_english(["garden pencil carpet"] * 100, fewest_words=100)
    assert not looks_english(["schöner Garten"] * 100, fewest_words=100)
