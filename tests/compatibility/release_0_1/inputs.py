"""Made-up rows and predictions, from which the tests work out the right answers themselves."""

from random import Random

import pandas as pd

CLASSES, TOPICS = ["not-rude", "rude"], ["food", "sport", "travel"]
INSULT, BANNER = "grumblewort", "#banner"
WORDS = [
    *("anchor", "basket", "cellar", "drawer", "evening", "fence", "glove", "harbour", "ink", "jacket", "kettle"),
    *("ladder", "meadow", "needle", "orchard", "pillow", "quarry", "ribbon", "saddle", "tunnel", "valley", "wagon"),
    *("apron", "barrel", "chimney", "dolphin", "elbow", "feather", "gravel", "hammer", "igloo", "jungle", "kitten"),
    *("lantern", "magnet", "napkin", "oyster", "pebble", "quilt", "rocket", "spoon", "tulip", "violin", "walnut"),
]


def _posts():
    """The insult makes a text rude. So does the banner, except in test: that is the planted shift."""
    draw, rows = Random(1).random, []
    for split, size in (("train", 200), ("dev", 60), ("test", 120)):
        for index in range(size):
            words = [WORDS[int(draw() * len(WORDS))] for _ in range(6)]
            words.insert(int(draw() * 6), topic := TOPICS[index % 3])
            if mark := {0: INSULT, 1: BANNER}.get(index % 4):
                words.insert(int(draw() * 7), mark)
            is_rude = mark == INSULT or (mark == BANNER and split != "test")
            rows.append((f"r{len(rows)}", " ".join(words), CLASSES[is_rude], topic, split))
    return pd.DataFrame(rows, columns=["id", "text", "label", "topic", "split"])


def _guesses(seed, skill):
    """Another system's probabilities for both tasks, right about as often as `skill` says."""
    draw, rows = Random(seed).random, []
    for post in POSTS.itertuples():
        row = {"id": post.id}
        for task, classes in (("label", CLASSES), ("topic", TOPICS)):
            guess = (classes.index(getattr(post, task)) + (draw() > skill)) % len(classes)
            sure = round(0.55 + 0.44 * draw(), 6)
            for index, name in enumerate(classes):
                row[f"p_{task}_{name}"] = sure if index == guess else (1 - sure) / (len(classes) - 1)
        rows.append(row)
    return pd.DataFrame(rows)


POSTS = _posts()
GUESSES = {"weak": _guesses(2, 0.7), "strong": _guesses(3, 0.92)}
RUDE_TEXT, CALM_TEXT = f"anchor {INSULT} food basket fence", "anchor meadow sport basket fence"


def posts_in(split):
    return POSTS[POSTS.split == split]


def judged(run, split, task="label"):
    """The rows of a split, with what `GUESSES[run]` says of each."""
    shares = GUESSES[run].filter(like=f"p_{task}_").rename(columns=lambda name: name.removeprefix(f"p_{task}_"))
    table = POSTS.assign(truth=POSTS[task], predicted=shares.idxmax(axis=1), confidence=shares.max(axis=1))
    return table.join(shares)[table.split == split]


def answers(column="label", **by_id):
    return pd.DataFrame({"id": list(by_id), column: list(by_id.values())})


def by_id(table, column):
    return dict(zip(table.id, table[column].fillna(""), strict=True))


def renamed(table=POSTS):
    """The same rows under other names for the classes, which nothing but a mapping can match."""
    return table.assign(label=table.label.map({"not-rude": "blue", "rude": "amber"}))
