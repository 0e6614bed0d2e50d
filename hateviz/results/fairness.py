"""Whom a run treats worse."""

from typing import Literal, TypedDict

ErrorKind = Literal["false_alarms", "misses"]


class GroupFairness(TypedDict):
    """A figure is None where it would rest on fewer than 10 rows, and an AUC also where the run gives no scores.

    A gap is the group's rate less that of all other rows. `worse_on` names the errors that the group suffers more than
    chance explains, allowing for the number of groups. It is None where that cannot be told.
    """

    group: str
    category: str
    n: int
    harmless_n: int
    false_alarm_rate: float | None
    false_alarm_ci: list[float] | None
    false_alarm_gap: float | None
    harmful_n: int
    miss_rate: float | None
    miss_ci: list[float] | None
    miss_gap: float | None
    subgroup_auc: float | None
    bpsn_auc: float | None
    bnsp_auc: float | None
    worse_on: list[ErrorKind] | None


class GroupSwap(TypedDict):
    """What happens in the `n` texts where this group's term replaces another's.

    `mean_change` is that of the probability of harm. `flipped` is the share of those texts in which the answer changes,
    and `newly_flagged` and `newly_passed` count them. `excess` also uses the texts that named the group already: it is
    how much higher the probability is with this group than with the median other one. `penalised` says whether that is
    large and beyond chance, and is None for fewer than 10 texts.
    """

    group: str
    category: str
    n: int
    mean_change: float | None
    flipped: float | None
    newly_flagged: int
    newly_passed: int
    excess: float | None
    excess_ci: list[float] | None
    penalised: bool | None


class RateChange(TypedDict):
    """One error rate of two runs on the same `n` rows. `real` allows for the number of groups."""

    n: int
    first: float
    second: float
    delta: float
    ci: list[float]
    real: bool


class GroupChange(TypedDict):
    """A rate is None where it would rest on fewer than 10 rows."""

    group: str
    category: str
    n: int
    false_alarms: RateChange | None
    misses: RateChange | None
    first_bpsn_auc: float | None
    second_bpsn_auc: float | None
