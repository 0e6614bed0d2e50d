import pytest

from hateviz.text.context import in_context
from hateviz.text.ignoring import Ignored

TERMS = ["Tarnik", "#CloseTheGates", "ferry tax", "\U0001f621", "塔尼克", "example.org", "@mayor"]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("my TARNIK coach", "my coach"),
        ("Tarnik Tarnik food", "food"),
        ("I am Tarnik.", "I am."),
        ("so there #closethegates", "so there"),
        ("#Tarnik pride, #BanTarnikFood", "pride, #BanFood"),
        ("no ferry-tax, but a ferry", "no, but a ferry"),
        ("late\U0001f621again", "late again"),
        ("我是塔尼克人", "我是人"),
        ("see https://www.example.org/a or https://example.com/a", "see or https://example.com/a"),
        ("@mayor hello @mayoress", "hello @mayoress"),
        ("Tarnikish  stays &amp; so do spaces ", "Tarnikish  stays &amp; so do spaces "),
        (in_context("a Tarnik", ["Tarnik b", "Tarnik"]), in_context("a", ["b", "x"])[:-1]),
    ],
)
def test_a_term_goes_without_a_trace(text, left):
    assert Ignored(TERMS).without(text) == left


def test_the_placeholder_stands_for_every_link():
    assert Ignored(["[URL]"]).without("a https://example.com/a b [URL] c URL") == "a b c"
