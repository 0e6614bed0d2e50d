from xml.etree import ElementTree

import pytest


@pytest.mark.parametrize(
    ("text", "left_to_right", "way"),
    [
        ("@user המורה גר ליד New York מאז", "מאז New York ליד גר המורה @user", "rtl"),
        ("He said صباح الخير and then left", "He said الخير صباح and then left", "ltr"),
    ],
)
def test_mixed_text_is_drawn_in_the_order_that_it_is_read(sample, tmp_path, text, left_to_right, way):
    explanation = sample.explain("sample-linear", text, method="occlusion")
    explanation.save(tmp_path / "figure.svg")
    words = [node for node in ElementTree.parse(tmp_path / "figure.svg").iter() if node.get("direction")]
    assert [node.text for node in sorted(words, key=lambda node: float(node.get("x")))] == left_to_right.split()
    assert f'class="hv-words" dir="{way}"' in explanation._repr_html_()
