import numpy as np
import pandas as pd

from benchmarks.common import workspace_with
from hateviz.workspace.storage import Storage
from hateviz.workspace.votes import votes_of

FLIPPED, MOST_ROWS = 0.1, 3000


def _votes(name: str) -> pd.DataFrame:
    """A line for each vote: `row`, `text`, `annotator`, and `label`, which is 1 for any harm."""
    with workspace_with(name) as workspace:
        if name == "toldbr":
            file = pd.read_csv(workspace.path / "resources" / "ToLD-BR_alpha.csv")
            harm = [file.filter(regex=f"(?<!obs)_{place}$").max(axis=1) > 0 for place in (1, 2, 3)]
            return pd.concat(pd.DataFrame({"row": file.index, "text": file.text, "label": each * 1}) for each in harm)
        storage = Storage(workspace.path)
        data = storage.dataset(name)
        votes, texts = votes_of(storage, data, data.tasks[0]).standing, workspace.rows(name).text.to_numpy()
    names = np.array(votes.names)[votes.annotators]
    return pd.DataFrame(
        {"row": votes.rows, "text": texts[votes.rows], "annotator": names, "label": (votes.labels > 1) * 1}
    )


def noisy_labels(name: str, seed: int) -> pd.DataFrame:
    """One vote for each row, drawn at random. `wrong` is missing where fewer than two others voted, or they tie."""
    votes = _votes(name)
    given = votes.sample(frac=1, random_state=seed).drop_duplicates("row").set_index("row").sort_index()
    others = votes.groupby("row").size() - 1
    share = (votes.groupby("row").label.sum() - given.label) / others
    given["wrong"] = ((share > 0.5) != given.label).astype(float).where((others > 1) & (share != 0.5))
    return given.sample(min(len(given), 6000), random_state=0).reset_index(drop=True)
