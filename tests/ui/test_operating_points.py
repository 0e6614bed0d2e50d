import numpy as np
import pandas as pd


def text_of(page):
    assert not page.exception
    return " ".join(element.proto.body for element in page.get("html"))


def test_a_target_is_chosen_on_dev_and_kept_as_the_command_would(workspace, open_page):
    random = np.random.default_rng(0)
    labels, split = random.random(800) < 0.3, np.repeat(["dev", "test"], 400)
    frame = pd.DataFrame({"text": [f"post {n}" for n in range(800)], "label": labels * 1, "split": split})
    scores = 1 / (1 + np.exp(-random.normal(size=800) - 2 * labels * (split == "dev")))  # on test, it guesses
    workspace.import_data("d", frame)
    workspace.import_predictions("d", np.c_[1 - scores, scores], name="r")
    expected = workspace.threshold("r", name="by command", precision=0.8)

    assert "too few rows" in text_of(open_page("errors", run="r", tab="threshold", aim="false_alarms", goal="0.01"))
    assert "not a percentage" in text_of(open_page("errors", run="r", tab="threshold", aim="recall", goal="most"))
    page = open_page("errors", run="r", tab="threshold", aim="precision", goal="80")
    assert expected["summary"] in text_of(page)
    next(button for button in page.button if button.label == "Keep as a new run").click().run()
    by_command, on_page = workspace.table(["by command", workspace.list()["runs"][-1]["name"]], "dev")
    assert on_page["run"].startswith("r-at")
    assert on_page == by_command | {"run": on_page["run"]}
    page = open_page("compare", run="r", tab="table", runs="r\ngone")
    assert f"macro-F1</abbr> of {workspace.evaluate('r', 'test')['macro_f1']:.3f}" in text_of(page)
