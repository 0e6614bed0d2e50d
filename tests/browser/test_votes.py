"""Votes on the pages."""

from tests.workspace.test_votes import PEOPLE, voted_posts


def test_votes_lead_from_the_ceiling_to_clear_mistakes_annotators_and_soft_labels(workspace, visit):
    workspace.import_data("posts", voted_posts(), votes=PEOPLE)
    workspace.train("posts", name="flat", model="majority")
    clear = len(workspace.errors("flat", "test", agreement=1))
    visitor = visit().open().sees("The human ceiling, on test")
    visitor.open("errors").click("Wrong where everybody agreed").reload()
    visitor.sees(f"Mistakes in test, where everybody agreed: {clear} rows").sees("Votes 3 for")
    visitor.open("relabel", tab="agreement").sees("Each annotator, least agreement first")
    outvoted = workspace.agreement("posts")["annotators"][2]["outvoted"]
    visitor.page.get_by_role("button", name=str(outvoted), exact=True).first.click()
    visitor.sees(f"cy was outvoted: {outvoted} rows")
    visitor.open("relabel", split="train", queue="random").sees("Votes: ")
    visitor.open("relabel", split="train", queue="random", blind=1).row_to_label()
    assert "Votes" not in visitor.page.locator(".hv-labeller").inner_text()
    visitor.open("train").sees("Soft labels")
