from dataclasses import replace

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from hateviz.analysis.fairness import changes, rates, summary, swaps
from hateviz.analysis.fairness.rates import Members, Outcomes


def simulated(seed, n=3000, groups=40, bias=0.0):
    """Scores that depend on the label alone, except that `bias` is added in the group g0."""
    random = np.random.default_rng(seed)
    harmful, of_row = random.random(n) < 0.3, random.integers(groups, size=n)
    scores = np.round(2 * harmful - 1 + random.normal(size=n) + bias * (of_row == 0), 1)
    members = [Members(f"g{group}", "", np.flatnonzero(of_row == group)) for group in range(groups)]
    return Outcomes(np.ones(n, dtype=bool), harmful, scores > 0, scores, np.arange(n)), members, of_row


def test_the_figures_are_those_of_fairlearn_and_scikit_learn():
    outcomes, members, of_row = simulated(0, groups=4, bias=1)
    harmful, metrics = outcomes.harmful, {"false_alarm_rate": false_positive_rate, "miss_rate": false_negative_rate}
    frame = MetricFrame(metrics=metrics, y_true=harmful, y_pred=outcomes.flagged, sensitive_features=of_row).by_group
    for entry in rates.by_group(outcomes, members):
        inside = of_row == (group := int(entry["group"][1:]))
        assert {key: entry[key] for key in metrics} == pytest.approx(frame.loc[group].to_dict())
        for key, rows in {"subgroup_auc": inside, "bpsn_auc": inside != harmful, "bnsp_auc": inside == harmful}.items():
            assert entry[key] == pytest.approx(roc_auc_score(harmful[rows], outcomes.scores[rows]))
        alarms = outcomes.flagged[inside & ~harmful]
        assert entry["false_alarm_ci"] == pytest.approx(binomtest(int(alarms.sum()), len(alarms)).proportion_ci())


def test_many_fair_groups_give_no_findings_and_a_planted_one_is_found():
    def worse(seed, bias):
        return [group["group"] for group in rates.by_group(*simulated(seed, bias=bias)[:2]) if group["worse_on"]]

    assert sum(bool(worse(seed, 0)) for seed in range(40)) <= 2
    assert all(worse(seed, 1.5)[:1] == ["g0"] for seed in range(5))


def test_a_small_group_has_no_figures_and_comes_last():
    outcomes, members, _ = simulated(0, groups=3)
    *_, last = rates.by_group(outcomes, [Members("few", "", np.flatnonzero(outcomes.wrong)[:9]), *members])
    assert (last["group"], last["n"]) == ("few", 9)
    assert {last[key] for key in ("false_alarm_rate", "miss_ci", "bpsn_auc", "worse_on")} == {None}


def test_one_text_posted_many_times_is_no_finding():
    outcomes, _, _ = simulated(0)
    rows, keys = np.flatnonzero(outcomes.wrong & ~outcomes.harmful)[:30], outcomes.copy_keys.copy()
    keys[rows] = -1
    assert rates.by_group(outcomes, [Members("g", "", rows)])[0]["worse_on"] == ["false_alarms"]
    assert rates.by_group(replace(outcomes, copy_keys=keys), [Members("g", "", rows)])[0]["worse_on"] == []


def test_a_change_is_real_only_in_the_group_that_changed():
    (before, members, _), (after, _, _) = simulated(1, groups=10, bias=1.5), simulated(1, groups=10)
    jittered = replace(after, flagged=after.scores + np.random.default_rng(0).normal(0, 0.1, 3000) > 0.05)
    first, *others = entries = changes.by_group(before, jittered, members)
    assert first["false_alarms"]["ci"][0] < first["false_alarms"]["delta"] < first["false_alarms"]["ci"][1] < 0
    assert not any(other[kind]["real"] for other in others for kind in rates.KINDS)
    assert summary.of_changes(entries).startswith("Gained: fewer false alarms on 'g0'")
    assert "Cost: more misses on 'g0'" in summary.of_changes(entries)


def test_a_group_that_every_text_names_is_still_seen_to_be_penalised():
    harm = np.random.default_rng(0).uniform(0.1, 0.3, (30, 1)) + np.array([0, 0.4, 0])
    first, *others = swaps.by_group([swaps.Variants("", ["a", "b", "c"], harm, harm > 0.5, np.ones(30, int))])
    assert (first["group"], first["n"], first["mean_change"], first["penalised"]) == ("b", 0, None, True)
    assert [(other["mean_change"], other["flipped"]) for other in others] == [(pytest.approx(-0.4), 1)] * 2
