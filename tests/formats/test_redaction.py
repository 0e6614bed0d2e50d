"""What counts as giving a text away."""

import json
from urllib.parse import quote

import pytest

from hateviz.formats.redaction import holds_text, without_text

TEXT = 'Caf\u00e9 "owners" & their\nfriends are lovely people'


@pytest.mark.parametrize(
    "cell",
    [
        TEXT,
        f"RT @somebody: {TEXT}",
        TEXT.lower().replace('"', "").replace("&", "&amp;"),
        TEXT.split(),
        TEXT[:40] + "...",
        json.dumps({"full_text": TEXT}),
        {"user": 7, "tweet": [{"text": TEXT}]},
        {TEXT: 1},
        f"https://example.org/search?q={quote(TEXT)}",
    ],
)
def test_a_copy_is_seen_and_blanked(cell):
    assert holds_text(cell, TEXT)
    assert "owners" not in str(without_text(cell, TEXT))


def test_other_values_stay():
    assert without_text(["😀😀", "😡"], "😀😀") == ["", "😡"]
    assert without_text({"user": "ana", "text": TEXT}, TEXT) == {"user": "ana", "text": ""}
    assert [holds_text(cell, text) for cell, text in [("friends", TEXT), (7, "7"), ("broken", "ok"), ("", "")]] == [
        False
    ] * 4
