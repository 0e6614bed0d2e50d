import re
from xml.etree import ElementTree

import pandas as pd
from playwright.sync_api import expect

from tests.browser.counts import opens_what_it_counts
from tests.support import TRIGGER, posts

EDITOR = "Edit the text, or type your own"


def test_stepping_through_a_list_and_changing_the_text(visit, trained):
    user = visit(viewport={"width": 1440, "height": 500}).open("inspect", show="all", label="rude").sees("1 of ")
    card, chips = user.page.locator(".hv-card"), user.page.locator(".st-key-what-if .hv-terms")
    first = card.get_attribute("data-row")
    user.main.evaluate("main => main.scrollTo(0, 60)")
    user.click("Next →").sees("2 of ")
    assert card.get_attribute("data-row") != first
    assert user.main.evaluate("main => main.scrollTop") == 0
    user.click("← Previous")
    expect(card).to_have_attribute("data-row", first)

    user.open("inspect", show="all", label="rude").click(chips.get_by_text(TRIGGER)).sees("The run says 'not-rude'")
    expect(user.reload().page.locator(".hv-terms .out")).to_have_text(TRIGGER)
    user.choose("Split", "dev").sees("The run says 'rude'")
    expect(chips.locator(".out")).to_have_count(0)
    expect(user.back().page.locator(".hv-terms .out")).to_have_text(TRIGGER)
    user.click("Next →").sees("2 of ")
    expect(chips.locator(".out")).to_have_count(0)

    user.click(card.get_by_role("button")).sees("Not among the").click("Next →").sees("2 of ")

    user.fill(EDITOR, f"river {TRIGGER} garden").double_click("Find the smallest deletion that flips it")
    expect(chips.locator(".out")).to_have_text(TRIGGER)
    expect(user.page.locator(".hv-words").first).to_have_text("river garden")
    user.click(chips.get_by_text(TRIGGER)).sees("The run says 'rude'")

    user.fill(EDITOR, "😡" * 6000).reload().sees("Only the first 2,000 of 6,000 words")
    user.open("inspect", long="forgotten").sees("no longer has it")
    user.open("inspect", row="p9999").sees("has no row with the id 'p9999'")
    expect(card).to_have_count(0)
    user.open("inspect", row="p0", **{"in": "dev"}).sees("'dev' has no row with the id 'p0'")
    expect(user.click("Open the first row").page.locator(".hv-card")).to_be_visible()


def test_every_count_opens_its_rows_and_runs_without_a_model_say_so(visit, workspace):
    frame = posts((("train", 120), ("test", 700)))  # more than are sampled
    frame["text"] += [("", " ❤", " ❤️", " 👍🏽")[n % 4] for n in range(len(frame))]
    frame.loc[frame.index % 7 == 0, "label"] = None
    workspace.import_data("posts", frame)
    workspace.train("posts", name="base")
    workspace.drivers("base", "test")
    user = visit().open("inspect", text=TRIGGER).sees("without a label")
    assert opens_what_it_counts(user, ".st-key-origins") == 2

    user.open("inspect", tab="split")
    assert opens_what_it_counts(user, ".st-key-drivers-predicted tbody tr:first-child") == 1
    hearts = ((frame.split == "test") & (frame.label == "rude") & frame.text.str.contains("❤")).sum()
    user.click(user.page.locator(".st-key-emoji tbody tr").last.get_by_text(re.compile(f"❤.? {hearts}$")))
    expect(user.page.locator(".hv-count")).to_have_text(f"{hearts} rows")

    workspace.import_predictions("posts", frame[["id"]].assign(label="rude"), name="theirs")
    user.open("inspect", run="theirs").sees("'theirs' holds only predictions")
    user.click("The whole split").sees("'theirs' holds only predictions").sees("The top emoji")

    workspace.import_data("cases", pd.DataFrame({"text": [f"no {TRIGGER}", "river"], "label": ["a", "b"]}))
    user.open("inspect", dataset="cases").sees("'cases' has no run of its own").click("base")
    expect(user.sees("The run says 'rude'").page.locator(".hv-words").first).to_have_text(f"no {TRIGGER}")


def test_two_tabs_explain_at_once_and_get_their_own_figures(visit, workspace):
    workspace.fetch("sample")
    texts = [" ".join(words * 12) for words in (["lovely", "market", "day"], ["send", "them", "away", "now"])]
    tabs = [visit().open("inspect", run="sample-capsule") for _ in texts]
    fields = [tab.page.get_by_role("textbox", name="Edit the text") for tab in tabs]
    for field, text in zip(fields, texts, strict=True):
        field.fill(text)
    for field in fields:
        field.blur()
    for tab, text in zip(tabs, texts, strict=True):
        expect(tab.page.locator(".hv-words").first).to_have_text(text)
        shown = (
            tab.settle().page.locator(".hv-words").first.locator("span").evaluate_all("all => all.map(s => s.title)")
        )
        alone = workspace.explain("sample-capsule", text, method="ig").to_dict()["tokens"]
        assert shown == [f"{token['score']:+z.3f}" for token in alone]

    user = tabs[0]
    left, right = (figure.bounding_box() for figure in user.page.locator(".hv-figure").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]

    user.page.get_by_role("slider", name="Routing iteration").press("ArrowLeft")
    title = re.search(r"at iteration (\d) of (\d)", user.settle().reload().main.inner_text())
    assert int(title[1]) == int(title[2]) - 1
    drawn = " ".join(ElementTree.parse(user.download("SVG")).getroot().itertext())
    saved = user.download("HTML").read_text(encoding="utf-8")
    for part in ("lovely", "Capsule 10", title[0], "sample-capsule", "sample-attention-lstm", "Attention"):
        assert part in drawn
        assert part in saved
    assert "Still being worked out" not in saved + user.main.inner_text()

    phone = tabs[1]
    phone.page.set_viewport_size({"width": 390, "height": 800})
    phone.open("inspect", run="sample-capsule", beside="-")
    assert phone.page.locator(".hv-words").first.bounding_box()["width"] > 280
    assert phone.main.evaluate("main => main.scrollWidth <= main.clientWidth")
