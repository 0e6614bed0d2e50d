import pytest

from hateviz.schema import Task
from hateviz.workspace.diagnostics.suites import proposed_mapping


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (("OFFENSE", "OTHER"), {"OFFENSE": "hateful", "OTHER": "non-hateful"}),
        (("individual", "other"), {}),
        (("abuse", "insult", "other"), {}),
        (("none", "other"), {"none": "non-hateful", "other": "hateful"}),
    ],
)
def test_other_is_harmless_only_as_the_opposite_of_a_harm(classes, expected):
    assert proposed_mapping(Task("ours", classes), Task("suite", ("non-hateful", "hateful"))) == expected
