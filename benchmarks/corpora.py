"""Four English corpora as one task, harmful or not, and the shifts from each to each other."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd

from benchmarks.common import TITLES, workspace_with
from hateviz.workspace.storage import Storage
from hateviz.workspace.votes import votes_of

CORPORA = {**TITLES, "convabuse": "ConvAbuse"}
PAIRS = list(permutations(CORPORA, 2))
DEVELOPMENT = [
    ("hateval", "olid"),
    ("olid", "edos"),
    ("olid", "convabuse"),
    ("edos", "hateval"),
    ("edos", "convabuse"),
    ("convabuse", "hateval"),
]
"""One direction between each two corpora. Settings are chosen on these, and never on the others."""
OWN_TEST = "hateval", "test"
REPORTED = [OWN_TEST, *(pair for pair in PAIRS if pair not in DEVELOPMENT)]
TARGET_ROWS = 3000


def title_of(pair: tuple[str, str]) -> str:
    return " to ".join(CORPORA.get(name, "its test set") for name in pair)


@cache
def corpus(name: str) -> pd.DataFrame:
    """`id`, `split`, `text` and `label`, which is 1 for harm.

    A ConvAbuse turn is harmful if most of its votes found abuse of any strength. Ties and repeated texts are left out.
    """
    with workspace_with(name) as workspace:
        rows, storage = workspace.rows(name), Storage(workspace.path)
        data = storage.dataset(name)
        if name != "convabuse":
            return rows[["id", "split", "text"]].assign(label=data.current[data.tasks[0].name])
        abusive = votes_of(storage, data, data.tasks[0]).soft_labels[:, 2:].sum(axis=1)
    rows = rows[["id", "split", "text"]].assign(label=(abusive > 0.5).astype(int))
    return rows[~np.isclose(abusive, 0.5)].drop_duplicates("text")


def target_sample(name: str) -> pd.DataFrame:
    """The rows that stand for a corpus when it is the target."""
    if name == OWN_TEST[1]:
        return corpus("hateval").query("split == 'test'")
    rows = corpus(name).query("split == 'train'")
    return rows.sample(min(TARGET_ROWS, len(rows)), random_state=0)
