"""The time of HatEval's diagnosis and of a retraining, against training `linear`; and what Evidently says.

    python -m benchmarks.shift [PYTHON]

PYTHON is an interpreter that has Evidently, which needs an older Plotly and pandas than hateviz:
`pip install evidently 'pandas<3'`.
"""

import json
import os
import subprocess
import sys

from benchmarks.common import publish, seconds, workspace_with

EVIDENTLY = """
import json, sys, time
import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.presets import DataDriftPreset

rows = pd.read_csv(sys.argv[1], keep_default_na=False)
columns = DataDefinition(text_columns=["text"], categorical_columns=["label"])
start = time.perf_counter()
frames = (rows[rows.split == split][["text", "label"]] for split in ("train", "test"))
train, test = (Dataset.from_pandas(frame, data_definition=columns) for frame in frames)
metrics = Report([DataDriftPreset()]).run(test, train).dict()["metrics"]
drift = {metric["config"]["column"]: float(metric["value"]) for metric in metrics if "column" in metric["config"]}
print(json.dumps([time.perf_counter() - start, drift]))
"""

with workspace_with("hateval", "sample") as workspace:
    workspace.train("sample", name="imports")
    workspace.shift("sample", "train", "test")
    first = seconds(lambda: workspace.train("hateval", name="linear"))
    found = {}
    diagnosis, stored = (
        seconds(lambda: found.update(workspace.shift("hateval", "train", "test", run="linear"))) for _ in range(2)
    )
    some = workspace.rows("hateval", split="train")[::90]
    workspace.relabel("hateval", some.assign(label=some.label.map({"hate": "not-hate", "not-hate": "hate"})))
    again = seconds(lambda: workspace.retrain("linear", name="again"))

    said = (
        f"AUC {found['domain_auc']:.2f}; {len(found['flips'])} changed terms, {found['flips'][0]['term']} first; "
        f"{found['overlap']['exact']} copies, {found['overlap']['conflicting']} conflicts; each cause's cost"
    )
    rows = [
        ("Training `linear`, with its folds", first, ""),
        ("Retraining after 100 corrections", again, ""),
        ("`shift`", diagnosis, said),
        ("`shift` again, from the store", stored, ""),
    ]
    if len(sys.argv) > 1:
        workspace.export("hateval", file := workspace.path / "rows.csv")
        output = subprocess.check_output([sys.argv[1], "-c", EVIDENTLY, file], env=os.environ | {"DO_NOT_TRACK": "1"})
        time_taken, drift = json.loads(output.splitlines()[-1])
        rows.append(
            (
                "Evidently's data drift preset",
                time_taken,
                f"A drift score of {drift['text']:.2f} for the text and {drift['label']:.3f} for the label",
            )
        )
publish(
    "shift",
    ["On HatEval", "Seconds", "Against training", "What it reports"],
    [[name, f"{time:.2f}", f"{time / first:.2f}x", says] for name, time, says in rows],
)
