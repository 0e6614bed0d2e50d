"""Scores of runs, alone and against each other."""

from typing import NotRequired, TypedDict

from hateviz.results.fairness import GroupChange


class ClassScore(TypedDict):
    """`n` rows have the class as their label, and `predicted` as their prediction."""

    name: str
    n: int
    predicted: int
    precision: float
    recall: float
    f1: float


class TaskScores(TypedDict, total=False):
    """For a run with several tasks: each one's macro-F1, their mean, and the exact match ratio."""

    tasks: dict[str, float]
    mean_macro_f1: float
    emr: float | None


class Averages(TypedDict):
    precision: float
    recall: float
    f1: float


class LabelScore(ClassScore):
    """One label of a set. `confusion` is `[[rightly absent, wrongly given], [missed, found]]`."""

    confusion: list[list[int]]


class MistakenLabel(TypedDict):
    """In `n` rows the run misses `label`, and wrongly gives `predicted`."""

    label: str
    predicted: str
    n: int


class LabelSetScores(TypedDict):
    """`micro` pools the labels' counts, and `macro` is the mean of their scores. Neither has those in `left_out`."""

    n: int
    labels: list[LabelScore]
    micro: Averages
    macro: Averages
    exact_match: float | None
    mistaken: list[MistakenLabel]
    left_out: list[str]


class Areas(TypedDict):
    """The area under the ROC curve, and average precision: of the class `positive`, or if that is None the mean.

    They are None for a run without probabilities, and where the rows do not have both that class and another.
    """

    positive: str | None
    roc_auc: float | None
    pr_auc: float | None


class AtPrevalence(TypedDict):
    """Precision, with its 95% interval, if the class made up this share of the rows."""

    prevalence: float
    precision: float | None
    ci: list[float]
    assumption: str


class OperatingPoint(TypedDict, total=False):
    """Of `n` rows, `flagged` are given the class. The 95% intervals are for the rates on new rows of the same kind."""

    n: int
    flagged: int
    precision: float | None
    precision_ci: list[float]
    recall: float
    recall_ci: list[float]
    false_alarm_rate: float
    false_alarm_ci: list[float]
    at_prevalence: AtPrevalence


class AgreementScore(TypedDict):
    """The score on `n` rows whose labels are backed, on average, by the share `agreement` of their votes."""

    agreement: float
    n: int
    macro_f1: float
    wrong: int


class HumanCeiling(TypedDict):
    """The macro-F1 of one `annotator`, and of the `run`, against the majority of the other annotators on `n` rows."""

    n: int
    annotator: float
    run: float


class VoteScores(TypedDict, total=False):
    """Where rows have several votes. `soft_cross_entropy` is against their shares, and None without probabilities."""

    by_agreement: list[AgreementScore]
    soft_cross_entropy: float | None
    human_ceiling: HumanCeiling | None


class Evaluation(Areas, VoteScores, TaskScores):
    """`ci` is the 95% interval of `macro_f1`. The rows of `confusion` are the true classes.

    `unscored` counts the labelled rows that have no prediction, which `n` leaves out. For imported predictions of
    several tasks, `contradictions` counts the rows in which one contradicts its parent's.

    `representative` is false where the labelled rows were picked, as by a queue, and do not stand for the split.
    """

    run: str
    split: str
    task: str
    labels: str
    n: int
    unscored: int
    representative: bool
    macro_f1: float
    ci: list[float]
    accuracy: float
    classes: list[str]
    confusion: list[list[int]]
    per_class: list[ClassScore]
    warnings: list[str]
    macro_f1_by_labels: NotRequired[dict[str, float]]
    contradictions: NotRequired[int]
    at_prevalence: NotRequired[AtPrevalence]
    label_set: NotRequired[LabelSetScores]


class ClassEstimate(TypedDict):
    """`share` of the split's rows are of this class. Each `_ci` is a 95% interval."""

    name: str
    share: float
    share_ci: list[float]
    precision: float
    precision_ci: list[float]
    recall: float
    recall_ci: list[float]
    f1: float


class EstimatedDifference(TypedDict):
    """Another `run`'s macro-F1, and how far the estimated run is above it, with a 95% interval."""

    run: str
    macro_f1: float
    delta_macro_f1: float
    ci: list[float]
    verdict: str


class SplitEstimate(TypedDict):
    """A run's scores on `rows` rows, from `n` labels of an audit. `missing` rows of its sample have no label.

    `left_out` counts the split's other rows, which the run has not predicted or has learned from.
    `margin` is half the width of `ci`, and `margin_after_25` what 25 more labels should bring that to. `shares` is in
    the order of `classes`. The sample was drawn by the scores of the run `drawn_with`.
    """

    run: str
    split: str
    task: str
    n: int
    missing: int
    rows: int
    left_out: int
    macro_f1: float
    ci: list[float]
    margin: float
    margin_after_25: float
    accuracy: float
    accuracy_ci: list[float]
    classes: list[str]
    shares: list[float]
    per_class: list[ClassEstimate]
    drawn_with: str
    warnings: list[str]
    against: NotRequired[EstimatedDifference]


class Mistake(TypedDict):
    id: str
    text: str
    context: NotRequired[list[str]]
    label: str
    predicted: str
    confidence: float
    agreement: NotRequired[float]
    """Where the row has several votes, the share of them that are for its label."""


class Difference(TypedDict):
    """The second run less the first. It is right on `fixed` rows where the first is wrong, and wrong on `broken`."""

    n: int
    first_macro_f1: float
    second_macro_f1: float
    delta_macro_f1: float
    ci: list[float]
    p: float
    fixed: int
    broken: int


class SeedScores(TypedDict):
    """Each seed's run and score, and the scores' standard deviation."""

    runs: list[str]
    macro_f1: list[float]
    sd: float | None


class Comparison(Difference):
    """`left_out` counts the rows that either run was fitted on.

    `copies` counts the compared rows that are copies or near copies of a row that either run was trained on.
    Where either has several seeds, the scores are their means, and `seeds` has those of `first` and `second`.
    Where the rows have groups, `by_group` has each one's change, and `group_verdict` sums them up.
    """

    verdict: str
    representative: bool
    left_out: int
    on_imported_labels: Difference | None
    copies: int
    without_copies: Difference | None
    warnings: list[str]
    seeds: NotRequired[dict[str, SeedScores]]
    by_group: NotRequired[list[GroupChange]]
    group_verdict: NotRequired[str]


class TableEntry(TypedDict):
    """One run on one split. For several `seeds`, `macro_f1` is their mean and `sd` their standard deviation."""

    run: str
    dataset: str
    task: str
    split: str
    n: int
    macro_f1: float
    ci: list[float]
    representative: bool
    seeds: int
    sd: float | None
    caveat: str


class ThresholdRun(OperatingPoint):
    """The class `positive` is predicted from `threshold` up. `log_odds` is the same, and never rounds to 1.

    The other keys come with a target. They say what the threshold gives on the `split` that it was chosen on.
    """

    run: str
    threshold: float
    log_odds: float
    positive: str
    split: NotRequired[str]
    summary: NotRequired[str]
    warnings: NotRequired[list[str]]


class SuiteScore(TypedDict):
    """One functional test or target group.

    False alarms are counted among its `harmless_n` cases, and misses among its `harmful_n`. The run is known to have
    learned from `seen_n` of its cases. `mapping` says what each of the run's classes was taken to mean.
    """

    test: str
    n: int
    accuracy: float
    harmless_n: int
    false_alarm_rate: float | None
    harmful_n: int
    miss_rate: float | None
    seen_n: int
    mapping: dict[str, str]
