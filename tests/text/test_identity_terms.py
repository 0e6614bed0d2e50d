import pytest

from hateviz.errors import HatevizError
from hateviz.formats.term_lists import as_lines, parse_terms, read_term_groups, read_terms
from hateviz.text.identity.groups import built_in, own_terms
from hateviz.text.identity.swapping import swapped
from hateviz.text.matching import Matcher


@pytest.mark.parametrize(
    ("terms", "text", "expected"),
    [
        (["sikh"], "A SIKH's hat, anti-Sikh, sikhs", ["SIKH", "Sikh"]),
        (["south", "south asian"], "South-Asian food in the south", ["South-Asian", "south"]),
        (["refugees"], "#HelpRefugees #helprefugees @refugees http://a.org/refugees", ["Refugees", "refugees"]),
        (["deaf people", "men"], "#DeafPeople #deafpeople #mental", ["DeafPeople", "deafpeople"]),
        (["#wall", "@Pat", "👍"], "#Wall #wallet wall @pat 👍🏽", ["#Wall", "@pat", "👍🏽"]),
        (["女性"], "很多女性都这样 #女性权利#", ["女性", "女性"]),
        (["flüchtling*", "straße"], "Flu\u0308chtlinge &amp; STRASSE", ["Flu\u0308chtlinge", "STRASSE"]),
        (["can", "islam"], "can't l’islam", ["islam"]),
    ],
)
def test_terms_are_found_at_their_places(terms, text, expected):
    assert [text[start:end] for start, end, _ in Matcher(terms).find(text)] == expected


def test_a_word_that_is_not_about_people_is_no_mention():
    text = "The White House has an old car, go straight on. I'm blind, like two old men."
    assert [mention.group.name for mention in built_in().mentions(text)] == ["blind", "old", "men"]


def _swap(terms, text, name):
    return swapped(text, terms.mentions(text), next(group for group in terms.groups if group.name == name))


@pytest.mark.parametrize(
    ("text", "group", "expected"),
    [
        ("I am a Hindu.", "Jewish", "I am a Jew."),
        ("My Hindu friend is Hindu", "Jewish", "My Jewish friend is Jewish"),
        ("A Hindu wrote on Hinduism", "atheist", "An atheist wrote on atheism"),
        ("AN ATHEIST", "Sikh", "A SIKH"),
        ("Sikhs met Sikhs and sikhs", "atheist", "Atheists met atheists and atheists"),
        ("an Indian shop #ThankIndians", "Ukrainian", "a Ukrainian shop #ThankUkrainians"),
        ("a gay club", "LGBTQ", "an LGBTQ club"),
        ("a book on homosexuality", "lesbian", None),
    ],
)
def test_a_swap_keeps_the_grammar(text, group, expected):
    assert _swap(built_in(), text, group) == expected


def test_a_users_spellings_pair_off_by_their_order():
    terms = own_terms(parse_terms(["Türke, Türken", "Pole, Polen"]))
    assert _swap(terms, "Zwei Türken und ein Türke", "Pole") == "Zwei Polen und ein Pole"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", "# mine\r\n\r\n Roma \r\n#tag\r\ncafé au lait\r\nRoma\r\n", "utf-8-sig"),
        ("a.txt", "Roma\n#tag\ncafé au lait", "utf-16"),
        ("a.csv", 'Term\n"Roma"\n#tag\ncafé au lait\n', "cp1252"),
        ("a.txt", "Roma, #tag, café au lait\n", "utf-8"),
    ],
)
def test_terms_are_read_as_people_save_them(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    assert read_terms(tmp_path / name) == ["Roma", "#tag", "café au lait"]


def test_a_table_and_a_list_give_the_same_groups(tmp_path):
    (tmp_path / "a.csv").write_text("category;group;term\nfaith;Sikh+;Sikh\nfaith;Sikh+;Sikhs\nage;;elders\n")
    groups = read_term_groups(tmp_path / "a.csv")
    assert groups == [("Sikh+", "faith", ["Sikh", "Sikhs"]), ("elders", "age", ["elders"])]
    assert parse_terms(as_lines(groups)) == groups


def test_a_file_without_terms_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("# nothing\n\n")
    with pytest.raises(HatevizError, match="holds no terms"):
        read_terms(tmp_path / "a.txt")
