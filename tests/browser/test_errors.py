from contextlib import suppress

import pandas as pd
from playwright.sync_api import expect

from tests.browser.counts import opens_what_it_counts, plant_a_shift
from tests.support import TRIGGER, posts


def test_every_count_on_overview_and_errors_opens_its_rows(visit, workspace):
    plant_a_shift(workspace)
    user = visit().open()
    assert opens_what_it_counts(user, ":is(.st-key-by-class, .st-key-counts) tr:last-child") == 4
    assert opens_what_it_counts(user.follow("errors", search="#rider"), ".st-key-matrix tr:last-child") == 2


def test_overview_leads_to_the_false_alarms_on_the_samples_unfair_group(visit, workspace):
    workspace.fetch("sample")
    user = visit().open().click("See the groups").sees("Mentioning a group is not belonging to it")
    worst = workspace.fairness(workspace.list()["runs"][-1]["name"], "test")[0]
    alarms = round(worst["false_alarm_rate"] * worst["harmless_n"])
    user.sees(f"False alarms on rows that mention 'Sorvan': {alarms} rows")


def test_a_threshold_on_a_nested_task_is_chosen_on_dev_and_kept_once(visit, workspace):
    workspace.fetch("sample")
    runs, now = len(workspace.list()["runs"]), workspace.evaluate("sample-linear", "test", task="TR")["macro_f1"]
    user = visit().open("errors", run="sample-linear", task="TR", tab="threshold").click("Choose on dev")
    promised = user.sees(f"against {now:.3f} now").page.locator(".hv-lead").inner_text().split("macro-F1 is ")[1][:5]
    user.double_click("Keep as a new run").sees("Kept as")
    [kept] = workspace.list()["runs"][runs:]
    assert kept["parent"] == "sample-linear"
    assert f"{workspace.evaluate(kept['name'], 'test', task='TR')['macro_f1']:.3f}" == promised


def test_a_click_on_a_curve_lists_the_rows_of_the_run_that_is_then_kept(visit, workspace):
    workspace.fetch("sample")
    user = visit().open("errors", run="sample-linear", tab="threshold")
    point = user.page.locator(".st-key-roc .point").nth(40)
    for _ in range(5):  # Plotly draws the points before it listens to them, and takes a click only once it has hovered
        point.hover(force=True)
        user.settle()
        point.click(force=True, delay=100)
        with suppress(AssertionError):
            expect(user.main).to_contain_text("Back to the slider", timeout=8000)
            break
    listed = user.sees("Back to the slider").reload().page.locator(".hv-count").inner_text()
    user.click("Keep as a new run").sees("Kept as")
    kept = workspace.evaluate(workspace.list()["runs"][-1]["name"], "test")
    assert int(listed.split()[0]) == kept["confusion"][0][1]


def test_a_suite_asks_what_numbers_mean_and_a_failed_case_is_explained_by_the_run(visit, workspace):
    cases = {
        "text": [f"{TRIGGER} is a word", "river table", "garden window"],
        "label": ["non-hateful"] * 2 + ["hateful"],
    }
    workspace.import_data("suite", pd.DataFrame(cases).assign(functionality="quoted"), label="label", split="test")
    frame = posts()
    workspace.import_data(
        "posts", frame.assign(label=frame.kind.map({"threat": 0, "insult": 1, "none": 2})), label="label"
    )
    workspace.train("posts", name="base")
    user = visit().open("errors", dataset="posts", tab="suites").sees("Choose a class for")
    expect(user.main).not_to_contain_text("passes")
    meanings = {"means-0": "hateful", "means-1": "hateful", "means-2": "non-hateful"}
    user.follow("errors", dataset="posts", tab="suites", **meanings).sees("flags 50% of the harmless").sees(
        "label=0 as hateful"
    )
    assert opens_what_it_counts(user, ".st-key-suite-test") == 3
    user.click("1 of 2").click(f"{TRIGGER} is a word").sees("The run says")
    expect(user.main).not_to_contain_text("for the row as stored")
    assert ("run=base" in user.page.url, "dataset=posts" in user.page.url) == (True, True)


def test_overview_leads_from_an_empty_label_column_to_naming_classes_on_train(visit, workspace):
    workspace.import_data("posts", posts()[["id", "text", "split"]].assign(label=None), label="label")
    user = visit().open().click("Name the classes")
    expect(user.page.locator("h1")).to_have_text("Relabel")
    assert "split=train" in user.page.url
