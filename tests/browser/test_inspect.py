from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.support import TRIGGER, posts


def test_what_if_neighbours_in_the_list_and_top_emoji(visit, workspace):
    frame = posts()
    frame["text"] += [" 😡" if label == "rude" and n % 3 == 0 else "" for n, label in enumerate(frame.label)]
    workspace.import_data("posts", frame)
    workspace.train("posts", name="base")
    user = visit().open("inspect", show="all", label="rude").sees("1 of ")
    card = user.page.locator(".hv-card")
    first = card.get_attribute("data-row")
    user.click("Next →").sees("2 of ")
    assert card.get_attribute("data-row") != first
    user.click("← Previous")
    expect(card).to_have_attribute("data-row", first)

    user.fill("Edit the text, or type your own", f"river {TRIGGER} garden").sees("The run says 'rude'")
    chips = user.page.locator(".st-key-what-if .hv-terms")
    chips.get_by_text(TRIGGER).click()
    user.sees("The run says 'not-rude'").settle()
    expect(user.page.locator(".hv-words").first).to_have_text("river garden")
    chips.get_by_text(TRIGGER).click()
    user.sees("The run says 'rude'").settle().click("Find the smallest deletion that flips it")
    expect(chips.locator(".out")).to_have_text(TRIGGER)

    angry = frame.query("split == 'test'").text.str.contains("😡").sum()
    user.settle().click("The whole split").click(f"😡 {angry}")
    expect(user.page.locator(".hv-count")).to_have_text(f"{angry} rows")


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
    assert {"lovely", "Capsule 10"} <= {node.text for node in ElementTree.parse(user.download("SVG")).iter()}
    user.page.set_content(user.download("HTML").read_text(encoding="utf-8"))
    expect(user.page.locator(".hv-words").first).to_have_text(texts[0])
    expect(user.page.locator(".hv-heat")).to_contain_text("Capsule 10")
