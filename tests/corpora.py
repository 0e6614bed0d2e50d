"""Made-up datasets with a label set, and with context."""

from random import Random

import pandas as pd

from tests.support import FILLER

LABELS = ["insult", "threat", "spam"]
SPLITS = ["train"] * 160 + ["test"] * 60


def label_lists():
    """A text names each of its labels, but in test some threats read as insults, and some spam gives no sign."""
    random, rows = Random(0), []
    for number, split in enumerate(SPLITS):
        labels = [label for label in LABELS if random.random() < 0.35]
        signs = {"threat": "insult", "spam": "river"} if split == "test" and number % 3 == 0 else {}
        text = " ".join([*random.choices(FILLER, k=4), *(signs.get(label, label) for label in labels)])
        rows.append({"id": f"p{number}", "text": text, "labels": labels, "split": split})
    return pd.DataFrame(rows)


def label_set_run(workspace):
    """The dataset `d` and the run `r`. Returns test's labels and predictions, as ones and zeros by id."""
    workspace.import_data("d", label_lists(), label="labels")
    workspace.train("d", name="r")
    by_label = {name: workspace.rows("d", split="test", run="r", task=name).set_index("id") for name in LABELS}
    truth = pd.DataFrame({name: rows[name] for name, rows in by_label.items()})
    return truth.astype(int), pd.DataFrame({name: rows["predicted"] for name, rows in by_label.items()}).astype(int)


def conversations():
    """A reply is rude exactly where the turn before it has the trigger, so the reply alone tells nothing."""
    random, rows = Random(0), []
    for number, split in enumerate(SPLITS):
        rude = random.random() < 0.5
        first, second, reply = (" ".join(random.choices(FILLER, k=words)) for words in (2, 2, 5))
        turns = {
            "opener": first if number % 4 else "",
            "previous": second + (" zorblax" if rude else " kindly"),
            "reply": reply,
        }
        rows.append({"id": f"p{number}", **turns, "label": "rude" if rude else "fine", "split": split})
    return pd.DataFrame(rows)


def import_conversations(workspace, rows=None):
    rows = conversations() if rows is None else rows
    workspace.import_data("d", rows, text="reply", label="label", context=["opener", "previous"])
    return rows
