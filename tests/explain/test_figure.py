from xml.etree import ElementTree

import pytest

from hateviz import HatevizError
from hateviz.cli import app, run_command
from tests.explain.texts import HOSTILE


def test_figures_stand_alone_and_keep_text_as_text(sample, tmp_path):
    explanation = sample.explain("sample-capsule", "<script>alert(1)</script> \x01 שלום 👨‍👩‍👧")
    explanation.save(tmp_path / "figure.svg")
    explanation.save(tmp_path / "figure.html")
    assert "👨‍👩‍👧" in [node.text for node in ElementTree.parse(tmp_path / "figure.svg").iter()]
    assert "<script" not in (tmp_path / "figure.html").read_text(encoding="utf-8") + explanation._repr_html_()


@pytest.mark.parametrize("name", ["figure.html", "figure.svg"])
def test_the_command_and_the_api_draw_both_runs_at_the_chosen_iteration(sample, tmp_path, name):
    sample.explain("sample-capsule", HOSTILE, beside="sample-linear", iteration=2).save(tmp_path / name)
    flags = ["--text", HOSTILE, "--beside", "sample-linear", "--iteration", "2", "-o", str(tmp_path / "command" / name)]
    assert run_command(app, ["-w", str(sample.path), "explain", "sample-capsule", *flags]) == 0
    content = (tmp_path / name).read_text(encoding="utf-8")
    assert content == (tmp_path / "command" / name).read_text(encoding="utf-8")
    for part in ("sample-capsule", "sample-linear", "Exact contribution", "at iteration 2 of"):
        assert part in content


def test_the_result_follows_the_iteration_and_the_second_run_explains_the_same_class(sample):
    first = sample.explain("sample-capsule", HOSTILE, method="coupling", iteration=1).to_dict()
    assert first["tokens"][1]["capsules"] == pytest.approx([0.1] * 10)
    both = sample.explain("sample-capsule", HOSTILE, label="0", beside="sample-linear").to_dict()
    assert both["beside"] == sample.explain("sample-linear", HOSTILE, label="0").to_dict()


def test_what_the_words_pass_adds_up_to_each_capsules_effect_and_routing_ends_at_the_prediction(sample):
    result = sample.explain("sample-capsule", HOSTILE, method="coupling").to_dict()
    routing, passed = result["routing"], [token["passed"] for token in result["tokens"] if token["read"]]
    assert list(map(sum, zip(*passed, strict=True))) == pytest.approx(routing["effects"], abs=1e-3)
    assert routing["probabilities"][-1] == pytest.approx(result["probabilities"][result["class"]], abs=1e-4)
    assert routing["probabilities"][0] != routing["probabilities"][-1]


@pytest.mark.parametrize(
    ("run", "choices", "message"),
    [
        ("sample-capsule", {"iteration": 0}, "`iteration` must be from 1 to"),
        ("sample-capsule", {"iteration": 99}, "`iteration` must be from 1 to"),
        ("sample-linear", {"iteration": 1}, "Leave out `iteration`"),
        ("sample-linear", {"beside": "sample-linear"}, "Name another for `beside`"),
        ("sample-linear", {"beside": "nobody"}, "no run 'nobody'"),
        ("sample-capsule", {"beside": "sample-linear", "method": "coupling"}, "'sample-linear' has no capsule"),
    ],
)
def test_a_choice_that_does_not_apply_is_refused(sample, run, choices, message):
    with pytest.raises(HatevizError, match=message):
        sample.explain(run, HOSTILE, **choices)


def test_a_figure_is_not_written_under_another_ending_or_among_the_checkpoints(sample, tmp_path):
    explanation = sample.explain("sample-linear", HOSTILE)
    for path in (tmp_path / "figure.png", sample.path / "checkpoints" / "figure.svg"):
        with pytest.raises(HatevizError):
            explanation.save(path)
        assert not path.exists()


def test_a_long_text_is_scored_whole_and_the_figure_says_what_it_leaves_out(sample):
    explanation = sample.explain("sample-capsule", "😡" * 2500, method="coupling")
    assert len(explanation.to_dict()["tokens"]) == 2500
    assert "Only the first 2,000 of 2,500 words are drawn" in explanation._repr_html_()
