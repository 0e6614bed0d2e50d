"""Small made-up data, and helpers for processes."""

import csv
import os
import socket
import sys
from pathlib import Path
from random import Random

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
TRIGGER = "zorblax"
FILLER = [
    *("river", "table", "window", "garden", "morning", "coffee", "ticket", "station", "market", "letter"),
    *("bridge", "summer", "yellow", "paper", "music", "doctor", "school", "winter", "bottle", "street"),
    *("engine", "forest", "candle", "mirror", "pencil", "island", "butter", "carpet", "castle", "rabbit"),
]


def posts(sizes=(("train", 240), ("dev", 60), ("test", 80)), seed=0):
    """`label` is rude exactly where the trigger stands. `kind` applies under rude; `topic` has three classes."""
    random, rows = Random(seed), []
    for split, size in sizes:
        for _ in range(size):
            rude, kind, topic = (
                random.random() < 0.4,
                random.choice(["threat", "insult"]),
                random.choice(["sport", "food", "travel"]),
            )
            words = [*random.choices(FILLER, k=random.randint(3, 9)), topic, kind, *[TRIGGER] * rude]
            random.shuffle(words)
            row = {"id": f"p{len(rows)}", "text": " ".join(words), "label": "rude" if rude else "not-rude"}
            rows.append(row | {"kind": kind if rude else "none", "topic": topic, "split": split})
    return pd.DataFrame(rows)


def answers(task="label", **by_id):
    return pd.DataFrame({"id": list(by_id), task: list(by_id.values())})


def labels_of(workspace, dataset="posts", task="label"):
    return workspace.rows(dataset).set_index("id")[task].fillna("").to_dict()


def read_csv(path, **options):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def unavailable(reason):
    (pytest.fail if os.environ.get("HATEVIZ_TEST_EVERYTHING") else pytest.skip)(reason)


def python(code, *arguments):
    """The command line of a fresh interpreter that imports this checkout."""
    return [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{code}", *map(str, arguments)]


def hateviz(folder, *arguments):
    return python("from hateviz.cli import main; main()", "-w", folder, *arguments)
