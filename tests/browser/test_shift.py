import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.counts import opens_what_it_counts, plant_a_shift
from tests.support import posts

LASSO = [(0.05, 0.05), (0.6, 0.05), (0.6, 0.95), (0.05, 0.95)]


def test_shift_across_datasets_follows_the_class_mapping(visit, trained):
    other = posts([("test", 300)], seed=1)
    other["label"] = other.label.map({"rude": "vile", "not-rude": "fine"})
    trained.import_data("other", other[["text", "label", "split"]])
    user, advice = visit().open("shift", dataset="posts").choose("To dataset", "other"), "classes are matched rightly"
    expect(user.main).not_to_contain_text(advice)
    user.choose("vile means", "not-rude").choose("fine means", re.compile("^rude")).sees(advice)
    user.reload().sees(advice)
    user.follow("shift", dataset="posts", other="other", **{"means-fine": "rude", "means-vile": "not-rude"})
    user.click("Apply the run there").choose(re.compile("Its not"), "fine").choose("Its rude means", "vile")
    user.click("Apply the run").sees("Macro-F1 is 1.00")


def test_a_changed_terms_counts_open_the_rows_of_either_dataset(visit, workspace):
    plant_a_shift(workspace)
    workspace.import_data("other", workspace.rows("d", split="test")[:300][["text", "label", "split"]])
    user = visit().open("shift", dataset="d", other="other", tab="meanings").sees("Its share in other test")
    assert opens_what_it_counts(user, ".st-key-flips tbody tr:first-child") == 3


def test_one_click_excludes_the_training_copies(visit, workspace):
    frame = posts()
    leaked = frame.query("split == 'train'").head(12)
    workspace.import_data("posts", pd.concat([frame, leaked.assign(split="test", id=leaked.id + "-again")]))
    user = visit().open("shift", tab="copies").double_click("Exclude the 12 copies from train").sees("Excluded 12 rows")
    assert set(workspace.rows("posts").query("excluded").id) == set(leaked.id)
    expect(user.main).not_to_contain_text("Exclude the 12")


def test_every_count_opens_its_rows_though_some_are_unlabelled_or_excluded_since(visit, workspace):
    plant_a_shift(workspace)
    workspace.exclude("d", [f"train-{n}" for n in range(1, 41)])
    user = visit().open("shift", tab="meanings").sees("Here train is as 'r' learned it").sees("rider")
    assert opens_what_it_counts(user, ".st-key-flips") >= 4
    assert opens_what_it_counts(user.follow("shift", tab="copies"), ".st-key-copies") >= 2


def test_what_was_picked_on_the_map_survives_back_and_a_reload(visit, trained):
    user = visit().open("shift", tab="map")
    user.page.locator(".nsewdrag").scroll_into_view_if_needed()
    box = user.page.locator(".nsewdrag").bounding_box()
    corners = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in LASSO]
    user.page.mouse.move(*corners[0])
    user.page.mouse.down()
    for corner in corners[1:]:
        user.page.mouse.move(*corner, steps=5)
    user.page.mouse.up()
    counts = user.sees("Picked on the map in test").settle().page.locator(".hv-count")
    picked = counts.all_inner_texts()
    user.click(user.page.locator(".hv-row > a").first)
    expect(user.page.locator("h1")).to_have_text("Inspect")
    user.back()
    expect(counts).to_have_text(picked)
    user.reload()
    expect(counts).to_have_text(picked)
