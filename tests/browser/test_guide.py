from tests.support import posts


def test_a_round_of_the_audit_leads_back_to_its_estimate(visit, trained):
    new = posts([("new", 200)], seed=1).assign(id=lambda rows: "new-" + rows.id).set_index("id", drop=False)
    trained.import_data("posts", new[["id", "text"]], split="new")
    asked = [row["id"] for row in trained.queue("posts", "new", "audit", limit=22)]
    trained.relabel("posts", new.loc[asked, ["id", "label"]])
    user = visit().open(split="new").sees("by an audit of 22 labels").click("Label 25 more")
    user.sees("25 left in this round").follow("relabel", split="new", queue="audit", until=25)
    for _ in range(3):
        user.keys("12"[new.label[user.row_to_label()] == "rude"])
    user.sees("This round is done").click("See what it tells").sees("by an audit of 25 labels")
    user.sees("Adapt with 25 labels").sees("as the audit estimates it")
