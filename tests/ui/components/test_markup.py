import pytest

from hateviz.ui.components.markup import plain


@pytest.mark.parametrize("name", ["not-hate", "LABEL_0", "2.1 threats, plans (direct)", "1. derogation", "HS=1"])
def test_ordinary_class_names_reach_a_screen_reader_as_they_are(name):
    assert plain(f"Its {name} means") == f"Its {name} means"


def test_whatever_could_be_markup_is_escaped():
    escaped = plain("![a](b) _c_ www.example.org :red[d] e@f -- $g$").replace("\u2060", "")
    assert escaped == r"\!\[a\](b) \_c\_ www\.example\.org \:red\[d\] e\@f \-\- \$g\$"
