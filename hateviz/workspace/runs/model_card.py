"""The model card that travels with an exported checkpoint."""

import re

from hateviz.workspace.runs.evaluation import scores
from hateviz.workspace.scope import Scope


def _plain(text: str) -> str:
    """Names stay text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|!#])", r"\\\1", " ".join(text.split()))


def model_card(scope: Scope) -> str:
    run, data = scope.require_run(), scope.data
    table = [
        f"| {_plain(task.name)} | {_plain(score.split)} | {score.current.n:,} | {score.current.macro_f1:.3f} "
        f"| {_plain(score.caveat)} |"
        for task in data.tasks
        for score in scores(Scope(scope.storage, data, task, scope.split, run))
    ]
    lines = [
        f"# {_plain(run.name)}",
        "",
        f"A text classifier made with hateviz: recipe `{run.provenance.recipe}`, seed {run.provenance.seed}. "
        f"`hateviz.json` has every setting.",
        "",
        "```python",
        "import hateviz",
        "",
        'model = hateviz.load_model("path/to/this/folder")',
        'model.predict(["some text"])',
        "```",
        "",
        "## Data and terms",
        "",
        f"Dataset: {_plain(data.name)}. {_plain(data.about)}".strip(),
        "The weights derive from that data, so its terms apply to them. They are not the licence of hateviz's code.",
        "",
        "## Scores",
        "",
        "| Task | Split | Rows | Macro-F1 | Note |",
        "|---|---|---|---|---|",
        *table,
        "",
        "## Intended use",
        "",
        "For research, and for finding errors in models and labels. It is not fit to judge people or to moderate",
        "without a person: such models lean on words for groups, and fail on texts unlike their training data.",
    ]
    return "\n".join(lines) + "\n"
