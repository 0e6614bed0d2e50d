"""How precise an audit's estimates are, and how often their intervals hold. Run: python -m benchmarks.audit

`linear` learns one corpus and scores another, whose labels are then shown to the audit row by row. Finished cases are
kept in audit.json, and a new run goes on from there. Delete that file to start afresh.
"""

from functools import cache

import numpy as np

from benchmarks.common import Kept, publish, workspace_with
from benchmarks.corpora import CORPORA, DEVELOPMENT, REPORTED, corpus, target_sample, title_of
from hateviz.analysis.audit.design import draw
from hateviz.analysis.audit.estimation import Answers, Estimator, margin_after
from hateviz.scoring import confusion, macro_f1

kept = Kept(__file__)
AUDITS, POSTERIOR_DRAWS, RARE = 300, 400, 0.02
FIGURES = "macro_f1", "precision", "recall", "shares"


def _scores(train, texts) -> tuple[np.ndarray, list[str]]:
    with workspace_with() as workspace:
        workspace.import_data("d", train[["text", "label", "split"]])
        workspace.train("d", name="run")
        model = workspace.model("run")
        return model.predict(texts).filter(regex="^p_").to_numpy(), model.tasks["label"]


@cache
def _from(source: str) -> dict[str, np.ndarray]:
    texts = {name: list(target_sample(name).text) for name in (*CORPORA, "test") if name != source}
    scores, _ = _scores(corpus(source).query("split != 'test'"), [text for each in texts.values() for text in each])
    return dict(zip(texts, np.split(scores, np.cumsum([len(each) for each in texts.values()])[:-1]), strict=True))


def shifted(source: str, target: str, rare: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """With `rare`, harmful rows are dropped at random until they are 2% of the target."""
    labels, scores = target_sample(target).label.to_numpy(), _from(source)[target]
    harmless, harmful = np.flatnonzero(labels == 0), np.random.default_rng(0).permutation(np.flatnonzero(labels))
    rows = np.r_[harmless, harmful[: round(len(harmless) * RARE / (1 - RARE))]] if rare else slice(None)
    return labels[rows], scores[rows]


@cache
def edos_level(level: int) -> tuple[np.ndarray, np.ndarray]:
    """Half of the sexist posts teach that level's classes, and the other half is audited."""
    with workspace_with("edos") as workspace:
        rows, tasks = workspace.rows("edos"), workspace.list()["datasets"][0]["tasks"]
    task = list(tasks)[level]
    rows = rows[rows[task].isin(tasks[task])].assign(label=rows[task], split="train")
    scores, classes = _scores(rows[::2], list(rows.text[1::2]))
    return rows.label[1::2].map(classes.index).to_numpy(), scores


def figures_of(matrix: np.ndarray) -> np.ndarray:
    """Precision, recall and share are those of the last class. NaN where they are undefined."""
    with np.errstate(invalid="ignore"):
        rates = matrix[-1, -1] / matrix[:, -1].sum(), matrix[-1, -1] / matrix[-1].sum(), matrix[-1].sum() / matrix.sum()
    return np.array([macro_f1(matrix), *rates])


def random_error(matrix: np.ndarray, size: int) -> list[float]:
    """The root mean square error of plain scores on random rows, where they give a figure."""
    samples = np.random.default_rng(0).multivariate_hypergeometric(matrix.ravel(), size, 2000)
    scores = np.array([figures_of(sample.reshape(matrix.shape)) for sample in samples])
    return np.sqrt(np.nanmean((scores - figures_of(matrix)) ** 2, axis=0)).tolist()


def measure(labels, scores, size: int, drawn_by=None, skipping: float = 0.0, audits: int = AUDITS) -> dict:
    """With `drawn_by`, another run draws the sample, and the gain over it is estimated too."""
    classes, runs = (
        scores.shape[1],
        [Answers(each.argmax(axis=1), each) for each in (drawn_by, scores) if each is not None],
    )
    predicted, matrices = runs[-1].predicted, [confusion(labels, run.predicted, classes) for run in runs]
    truth = np.r_[figures_of(matrices[-1]), macro_f1(matrices[-1]) - macro_f1(matrices[0])]
    found, weighted, margins, estimator = [], [], [], None
    for seed in range(audits):
        design = draw(runs[0].probabilities, seed, 0 if classes == 2 else None)
        estimator = estimator or Estimator(design, runs)  # the strata are the same whatever the seed
        asked = np.isin(np.arange(len(labels)), design.order[:size])
        skipped = asked & (predicted != labels) & (np.random.default_rng(seed).random(len(labels)) < skipping)
        sample = design.sample(asked & ~skipped, skipped)
        estimate = estimator.estimate(labels, sample, POSTERIOR_DRAWS)
        each = [getattr(estimate, name) for name in (*FIGURES, "gain")]
        found.append([[np.ravel(getattr(figure, part))[-1] for figure in each] for part in ("value", "low", "high")])
        cells = np.bincount(labels * classes + predicted, sample.weights, classes**2)
        weighted.append(macro_f1(cells.reshape(classes, classes)))
        margins.append(estimate.sampling_margin)
    value, low, high = np.moveaxis(found, 1, 0)
    return {
        "truth": truth[0],
        "error": np.sqrt(((value - truth) ** 2).mean(axis=0)).tolist(),
        "covered": ((low <= truth + 1e-9) & (truth - 1e-9 <= high)).mean(axis=0).tolist(),
        "weights_alone": float(np.sqrt(np.mean((np.array(weighted) - truth[0]) ** 2))),
        "random": random_error(matrices[-1], size),
        "random_150": random_error(matrices[-1], 150)[0],
        "margin": float(np.mean(margins)),
        "margin_doubled": margin_after(float(np.mean(margins)), size, size, len(labels)),
    }


def of_pair(pair: tuple[str, str], size: int, rare: bool = False) -> dict:
    audits = AUDITS if pair in REPORTED else AUDITS // 3
    return kept(
        f"{' to '.join(pair)}, {size}{', rare' * rare}", lambda: measure(*shifted(*pair, rare), size, audits=audits)
    )


def strained(way: str, pair: tuple[str, str]) -> dict:
    def make() -> dict:
        labels, scores = shifted(*pair)
        if way == "another run":
            other = next(name for name in ("olid", "edos", "convabuse") if name not in pair)
            return measure(labels, scores, 100, shifted(other, pair[1])[1], audits=AUDITS // 3)
        if way == "no probabilities":
            return measure(labels, np.eye(2)[scores.argmax(axis=1)], 100, audits=AUDITS // 3)
        return measure(labels, scores, 100, skipping=0.3, audits=AUDITS // 10)

    return kept(f"{' to '.join(pair)}, {way}", make)


def _worth(cases: list[dict], size: int, figure: int) -> str:
    """The random labels that would be as precise, by the ratio of mean squared errors: the median over the cases."""
    return f"{size * np.median([(case['random'][figure] / case['error'][figure]) ** 2 for case in cases]):,.0f}"


def _covered(cases: list[dict], figure: int) -> str:
    shares = [case["covered"][figure] for case in cases]
    return f"{np.mean(shares):.0%}" + f" ({min(shares):.0%})" * (len(cases) > 1)


def main() -> None:
    groups = {
        (f"{'2% positives' if rare else 'As they are'}{note}", size): [of_pair(pair, size, rare) for pair in pairs]
        for pairs, note, sizes in ((REPORTED, "", (50, 100)), (DEVELOPMENT, ", development pairs", (50, 100)))
        for rare in (False, True)
        for size in sizes
    }
    ways = {
        "another run": "Drawn with another run",
        "no probabilities": "A run without probabilities",
        "skips": "30% of the run's mistakes skipped",
    }
    groups |= {(title, 100): [strained(way, pair) for pair in REPORTED] for way, title in ways.items()}
    for level, classes in ((1, 4), (2, 11)):
        for size in (50, 100):
            case = kept(f"edos {classes}, {size}", lambda: measure(*edos_level(level), size, audits=AUDITS // 2))  # noqa: B023
            groups[f"EDOS, {classes} classes", size] = [case]
    names = "Macro-F1", "Precision", "Recall", "Share"
    publish(
        "audit-coverage",
        ["Targets", "Labels", *names, "Gain over the other run"],
        [
            [title, size, *(_covered(cases, i) for i in range(4)), _covered(cases, 4) if "another" in title else ""]
            for (title, size), cases in groups.items()
        ],
    )
    publish(
        "audit-worth",
        ["Targets", *names],
        [
            [title, *(_worth(cases, size, figure) for figure in range(4))]
            for (title, size), cases in groups.items()
            if size == 100 and "skipped" not in title
        ],
    )
    rows = []
    for pair in REPORTED:
        half, case = of_pair(pair, 50), of_pair(pair, 100)
        errors = case["error"][0], case["weights_alone"], case["random"][0], case["random_150"]
        margins = f"\u00b1{case['margin']:.3f} (\u00b1{half['margin_doubled']:.3f})"
        rows.append([title_of(pair), f"{case['truth']:.2f}", *(f"{error:.3f}" for error in errors), margins])
    header = [
        "Pair",
        "Macro-F1",
        "Audit",
        "Its weights alone",
        "100 random",
        "150 random",
        "Margin (as foretold at 50)",
    ]
    publish("audit-pairs", header, rows)


if __name__ == "__main__":
    main()
