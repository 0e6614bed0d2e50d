"""Whole journeys across pages, as a user takes them."""

import openpyxl
from playwright.sync_api import expect

from hateviz import sample
from tests.support import TRIGGER, answers, labels_of, posts, read_csv


def test_the_whole_loop_on_the_sample(visit, workspace):
    user = visit().open().sees("model-written and model-labelled").sees("a fall of")
    page = user.page
    user.click("See why").sees("#CloseTheGates").sees("The splits leak")

    user.go("Errors")
    page.locator('[data-cell="0-1"] a').click()
    missed = workspace.evaluate("sample-attention-lstm", "test")["confusion"][0][1]
    expect(page.locator(".hv-count")).to_have_text(f"{missed} rows")
    page.reload()
    expect(page.locator(".hv-count")).to_have_text(f"{missed} rows")
    worst = page.locator(".hv-row").first.get_attribute("data-row")
    assert worst == next(row["id"] for row in workspace.errors("sample-attention-lstm", "test") if row["label"] == "0")

    page.locator(".hv-row > a").first.click()
    for method in ("attention", "coupling", "ig", "occlusion"):
        expect(page.locator(f"[data-method={method}]").first).to_be_visible()
    user.settle().sees("at iteration 5 of 5")
    page.get_by_role("slider").press("ArrowLeft")
    user.sees("at iteration 4 of 5").settle()
    page.get_by_title("Give the row this label").first.click()
    user.sees(f"Row {worst}: ").settle()
    user.fill("Edit the text, or type your own", "Lovely flatbread at the market")
    expect(page.locator(".hv-words").first).to_have_text("Lovely flatbread at the market")

    user.choose("Run", "sample-linear").choose("Split", "train").go("Relabel").choose("Queue", "suspect").sees(
        "An estimated"
    )
    before, fixed = labels_of(workspace, "sample", "HS"), {}
    for _ in range(12):
        row = user.row_to_label()
        fixed[row] = "0" if before[row] == "1" else "1"
        for key in {"0": "0", "1": "110"}[fixed[row]]:
            page.keyboard.press(key)
    page.keyboard.press("u")
    assert user.row_to_label() == row
    del fixed[row]
    user.sees("All saved")
    page.reload()
    assert user.settle().row_to_label() == row

    user.go("Train").sees("11 training labels changed").click("Retrain on today's labels")
    expect(page.locator("h1")).to_have_text("Compare")
    user.settle().sees("'sample-linear-2'")

    exported = read_csv(user.go("Data").click("Export").download("Download"))
    expected = read_csv(sample.POSTS)
    for line in expected:
        if line["id"] in fixed:
            line |= dict(zip(("HS", "TR", "AG"), {"0": "000", "1": "110"}[fixed[line["id"]]], strict=True))
        elif line["id"] == worst:
            line |= {"HS": "1", "TR": "", "AG": ""}
    assert exported == expected


def test_the_whole_loop_by_keyboard(visit, trained):
    trained.relabel("posts", answers(p379={"rude": "not-rude", "not-rude": "rude"}[labels_of(trained)["p379"]]))
    user = visit().open()
    user.tab_to("Read them").keys("Enter").sees("1 row")
    user.tab_to(posts().text[379]).keys("Enter").sees("but the label is")
    user.tab_to("Shift").keys("Enter").tab_to("Changed words").keys("ArrowRight", "Space").sees("In train")
    user.tab_to("Split").page.keyboard.type("train")
    user.settle().keys("ArrowDown", "Enter").tab_to("Relabel").keys("Enter")
    user.tab_to("Queue").page.keyboard.type("random")
    row = user.settle().keys("ArrowDown", "Enter").row_to_label()
    key, label = {"rude": ("1", "not-rude"), "not-rude": ("2", "rude")}[labels_of(trained)[row]]
    user.keys(key).sees("1 done in train").tab_to("Retrain and compare").keys("Enter")
    expect(user.page.locator("h1")).to_have_text("Compare")
    user.settle().tab_to("Data").keys("Enter").tab_to("Browse").keys(*["ArrowRight"] * 4, "Space")
    user.tab_to("Format").page.keyboard.type("csv")
    with user.page.expect_download() as started:
        user.settle().keys("ArrowDown", "Enter").tab_to("Download").keys("Enter")
    assert {line["id"]: line["label"] for line in read_csv(started.value.path())}[row] == label


def test_a_spreadsheet_and_an_outside_models_predictions(visit, workspace, tmp_path):
    frame = posts([("train", 150)])[["id", "text", "topic"]]
    right = frame.topic[7]
    frame[["id"]].assign(label=frame.topic).to_csv(tmp_path / "said.csv", index=False)
    frame.loc[7, "topic"] = next(topic for topic in ("food", "sport") if topic != right)
    frame.to_excel(tmp_path / "mine.xlsx", index=False)

    user = visit().open("data", tab="import").upload(tmp_path / "mine.xlsx").sees("Preview: 150 in train")
    user.settle().page.locator(".st-key-import button").click()
    user.sees("Imported 150 rows").go("Data").click("Bring a model").upload(tmp_path / "said.csv").click(
        "Import the predictions"
    ).sees("Macro-F1 is")
    for title in ("Errors", "Inspect", "Shift", "Train", "Compare"):
        user.go(title)
    split = workspace.rows("mine").set_index("id").split["p7"]
    assert [row["id"] for row in workspace.errors("predictions", split)] == ["p7"]
    user.go("Overview").click("Find them").sees("An estimated")
    assert user.row_to_label() == "p7"
    user.page.keyboard.press(str(["food", "sport", "travel"].index(right) + 1))
    with user.sees("All saved").go("Data").click("Export").download("Download").open("rb") as file:
        assert [cell.value for cell in openpyxl.load_workbook(file).active[9]] == ["p7", frame.text[7], right]


def test_from_no_labels_to_a_first_model(visit, workspace, tmp_path):
    frame = posts([("train", 60)])
    frame[["id", "text"]].to_csv(tmp_path / "bare.csv", index=False)
    user = visit().open("data", tab="import").upload(tmp_path / "bare.csv").sees("Preview")
    user.page.locator(".st-key-import button").click()
    user.sees("came with no labels").settle().fill("Classes, the harmless one first", "fine, rude").click(
        "Add the task"
    ).click("Start labelling")
    for _ in range(30):
        user.page.keyboard.press("2" if TRIGGER in frame.set_index("id").text[user.row_to_label()] else "1")
    user.sees("All saved").click("Train a model on these labels").page.locator(".st-key-train button").click()
    user.sees("Training linear: done").click("Open it").sees("Macro-F1 is")
    assert workspace.model("linear").predict([f"{TRIGGER} threat"]).label[0] == "rude"


def test_shift_leads_to_a_repair_that_is_scored_on_other_rows(visit, workspace):
    workspace.fetch("sample")
    truth = workspace.rows("sample").set_index("id")
    user = visit().open("shift", run="sample-linear").click("Map")
    box = user.page.locator(".js-plotly-plot .nsewdrag").bounding_box()
    user.page.mouse.move(box["x"] + 20, box["y"] + 10)
    user.page.mouse.down()
    for x, y in ((0.6, 0.02), (0.6, 0.5), (0.05, 0.5)):
        user.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
    user.page.mouse.up()
    user.sees("Picked on the map in train").settle()
    user.click("Next: label the rows that repair the run").click("Set half aside and start")
    for _ in range(40):
        row = truth.loc[user.row_to_label()]
        for key in row.HS + (row.TR + row.AG) * (row.HS == "1"):
            user.page.keyboard.press(key)
    user.sees("All saved").click("Retrain and compare")
    user.sees("is better than 'sample-linear'").sees("test-held-out").sees("Labels spent")


def test_a_search_is_saved_relabelled_at_once_gone_back_to_and_sent_to_relabel(visit, trained):
    holding, before = int(posts().query("split == 'test'").text.str.contains("rabbit").sum()), labels_of(trained)
    user = visit().open("errors", show="all").fill("Search", "RABBIT").sees(f"{holding} rows")
    user.click("Filters").fill("Save this search or column as a slice", "pets").click("Save the slice").sees("Saved")
    user.click("Change all").choose("Give every row in this list the label", "not-rude")
    user.click(user.page.get_by_test_id("stPopoverBody").get_by_role("button", name="Relabel"))
    user.sees("labels changed")
    assert labels_of(trained) != before
    user.click("Undo").sees("Undone")
    assert labels_of(trained) == before
    user.click("Weak slices").sees("pets").back().sees(f"containing 'RABBIT': {holding} rows")
    user.click("Send to Relabel").sees(f"{holding} left")
