from playwright.sync_api import expect

from tests.browser.counts import opens_what_it_counts, plant_a_shift


def test_compare_names_the_copies_and_leads_away_from_the_held_out_split(visit, workspace):
    plant_a_shift(workspace)
    workspace.train("d", name="plain", model="majority")
    workspace.set_aside("d", "test")
    without = workspace.compare("plain", "r", "test-held-out")["without_copies"]
    user = visit().open("compare", run="r", against="plain", split="test-held-out")
    expect(user.page.get_by_role("row", name="Without copies")).to_contain_text(f"{without['second_macro_f1']:.3f}")
    assert opens_what_it_counts(user, ":is(.st-key-by-class, .st-key-notes)") == 3
    user.click("Label more of test")
    expect(user.page.locator("h1")).to_have_text("Relabel")
    assert "held-out" not in user.page.url
