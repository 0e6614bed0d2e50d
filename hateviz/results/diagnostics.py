"""Why a run fails."""

from typing import NotRequired, TypedDict

ChangedTerm = TypedDict(
    "ChangedTerm",
    {
        "term": str,
        "class": str,
        "source_rate": float,
        "target_rate": float,
        "source_n": int,
        "target_n": int,
        "q": float,
    },
)


LabellingChange = TypedDict(
    "LabellingChange",
    {
        "class": str,
        "moved": float,
        "moved_ci": list[float],
        "ranking_lost": float,
        "ranking_lost_ci": list[float],
        "like_rows": int,
    },
)


class TermGroup(TypedDict):
    """A changed term, then those that only ride along with it; its rows, and its errors that no earlier group has."""

    terms: list[str]
    target_n: int
    errors: int | None


class CopyCounts(TypedDict):
    exact: int
    near: int
    conflicting: int


class ClassShares(TypedDict):
    source: list[float]
    target: list[float]
    estimated: bool
    changed: bool
    warning: str


class CauseCost(TypedDict):
    cause: str
    macro_f1: float
    ci: list[float]


class ScoreFall(TypedDict):
    """The costs add up to the fall, and `ci` is the fall's 95% interval.

    Where `guideline` or `noise` was not found it costs 0, and its own `ci` says what it might cost unseen.
    """

    reference: str
    reference_macro_f1: float
    target_macro_f1: float
    ci: list[float]
    costs: list[CauseCost]


class Shift(TypedDict):
    """`causes` come most costly first. A figure is None where there is too little to tell.

    `representative` is false where a queue picked the target's labelled rows, and no audit stands in for them.
    In `labelling`, `moved` is the share of like texts that gained the class through the guideline, and `ranking_lost`
    the share of labels that, drawn at random, would flatten the ranking as far.
    """

    source: str
    target: str
    summary: list[str]
    causes: list[str]
    representative: bool
    domain_auc: float | None
    flips: list[ChangedTerm]
    groups: list[TermGroup]
    overlap: CopyCounts
    within: dict[str, CopyCounts]
    macro_f1_without_copies: float | None
    classes: list[str]
    shares: ClassShares | None
    labelling: LabellingChange | None
    fall: ScoreFall | None
    warnings: list[str]


class WeakSlice(TypedDict):
    """`q` is the false discovery rate, and None for a slice that a user saved."""

    description: str
    n: int
    error_rate: float
    q: float | None


class ReportFile(TypedDict):
    path: str


class DatasetVectors(TypedDict):
    dataset: str
    vectors: str
    """The sentence encoder in use on this machine."""
    warnings: list[str]


class GuideAction(TypedDict):
    """`do` is `label` (so many `labels` from that `queue`), `diagnose` (that `run`) or `adapt` (it, as `name`)."""

    do: str
    title: str
    queue: NotRequired[str]
    labels: NotRequired[int]
    run: NotRequired[str]
    name: NotRequired[str]


class GuideStep(TypedDict):
    """`state` is `done`, `next` or `later`. `outlook` says what more labels would buy, and when to stop."""

    name: str
    question: str
    state: str
    answer: str
    outlook: str
    action: GuideAction | None


class Guide(TypedDict):
    """`run` is the run before any repair, and `adapted` its latest repair. The split has `labels` to adapt with.

    `step` names the one of `steps` that is next, and `action` is what to do there. Both are None once it is done.
    """

    run: str
    dataset: str
    task: str
    split: str
    adapted: str | None
    labels: int
    step: str | None
    action: GuideAction | None
    summary: str
    steps: list[GuideStep]
    warnings: list[str]
