import numpy as np
import pytest
from scipy import stats

from hateviz.analysis.slices import find_slices


def test_a_slices_q_is_fishers_exact_test_corrected_for_every_candidate():
    """The texts are alike, so the candidates are four bounds on length, one word and ten forums."""
    forum, wrong = np.arange(400) % 10, np.arange(400) % 7 == 0
    wrong[(forum == 3) & (np.arange(400) < 200)] = True
    [weak] = find_slices(["word"] * 400, wrong, {"forum": list(map(str, forum))}, np.zeros((400, 2)))
    assert (weak.description, weak.rows) == ("forum is '3'", np.flatnonzero(forum == 3).tolist())
    assert (weak.n, weak.error_rate) == (40, wrong[forum == 3].mean())
    p = stats.fisher_exact(stats.contingency.crosstab(forum == 3, wrong).count, alternative="greater").pvalue
    assert weak.q == pytest.approx(15 * p, rel=1e-6)
