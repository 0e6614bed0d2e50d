"""Made-up corpora in which a shift can be planted."""

import numpy as np
import pandas as pd

from hateviz.analysis.shift.sides import Side
from hateviz.text.copies import copy_key, searchable

WORDS = np.array([f"w{n}x" for n in range(400)])


def corpus(n, seed, shares=(0.6, 0.4)):
    """Each class leans towards words of its own."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), n, p=shares)
    texts = [
        " ".join(
            [
                *random.choice(WORDS[60:], 8),
                *random.choice(WORDS[20 * y : 20 * y + 20] if random.random() < 0.8 else WORDS[:60], 2),
            ]
        )
        for y in labels
    ]
    return pd.DataFrame({"text": texts, "label": labels})


def tagged(frame, tag, rows):
    return frame.assign(text=frame.text.where(~rows, frame.text + f" {tag}"))


def side(frame, name="side"):
    """With the column `predicted`, if the frame has one, as a run's predictions."""
    texts, predicted = frame.text.to_numpy(), frame.predicted.to_numpy() if "predicted" in frame else None
    keys = np.array([copy_key(text) for text in texts])
    return Side(name, frame.label.to_numpy(), keys, lambda rows: texts[rows], lambda: map(searchable, texts), predicted)
