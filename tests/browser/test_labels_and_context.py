"""A label set and a conversation on the pages."""

from playwright.sync_api import expect

from tests.browser.counts import opens_what_it_counts
from tests.corpora import LABELS, import_conversations, label_set_run


def test_a_label_set_is_toggled_saved_and_undone_as_one(visit, workspace):
    truth, _ = label_set_run(workspace)
    user = visit().open("errors")
    assert opens_what_it_counts(user, ".st-key-by-label tbody tr:nth-child(2)") >= 3
    assert opens_what_it_counts(user, ".st-key-mistaken tbody tr:first-child") == 1

    def stored():
        return workspace.rows("d").set_index("id").loc[row].astype(str).map({"0": 0, "1": 1})[LABELS].to_dict()

    row = user.follow("relabel", queue="random").row_to_label()
    before, toggles = truth.loc[row].to_dict(), user.page.locator("[aria-pressed].hv-class")
    first, _, third = (text.split()[1] for text in toggles.all_inner_texts())
    user.keys("1", "2", "3", "2")
    after = before | {first: 1 - before[first], third: 1 - before[third]}
    expect(user.page.locator(".hv-class[aria-pressed=true]")).to_have_count(sum(after.values()))
    assert stored() == before
    user.keys("Enter").sees("All saved").sees("1 done")
    assert stored() == after
    user.reload().keys("u").sees("0 done")
    assert stored() == before


def test_context_stands_above_the_text_is_blurred_with_it_and_can_be_struck_out(visit, workspace):
    rows = import_conversations(workspace).set_index("id")
    workspace.train("d", name="r", with_context=True)
    row = rows.query("split == 'test' and label == 'rude'").index[0]
    user = visit().open("errors", show="all", blur="1")
    for page, address in {"errors": {"show": "all"}, "relabel": {"queue": "random"}, "inspect": {"row": row}}.items():
        shown = user.follow(page, blur="1", **address).page.locator("[data-row]").first
        turn, text = shown.locator(".hv-context .hv-text").last, shown.locator(".hv-text").last
        expect(turn).to_have_text(rows.previous[shown.get_attribute("data-row")])
        expect(turn).to_have_css("filter", "blur(6px)")
        assert turn.bounding_box()["y"] < text.bounding_box()["y"]
        assert turn.bounding_box()["height"] < text.bounding_box()["height"]
    expect(user.page.locator("[data-method=contribution] .hv-turn").last).to_contain_text("zorblax")
    user.click(user.page.locator(".hv-of-context a").last).sees("for the row as stored")
    expect(user.page.locator(".hv-card .hv-context")).not_to_contain_text("zorblax")
