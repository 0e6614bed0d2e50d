"""Whether some rows could be a random sample, judged by a run's scores."""

import numpy as np

from hateviz.schema import Floats

_LEVEL, _SMALLEST_GAP = 0.001, 0.1


def is_unlike(these: Floats, those: Floats) -> bool:
    """The Kolmogorov-Smirnov test, by its asymptotic bound. Scores that are NaN are left out."""
    these, those = np.sort(these[~np.isnan(these)]), np.sort(those[~np.isnan(those)])
    if not len(these) or not len(those):
        return False
    below = [np.searchsorted(side, np.r_[these, those], side="right") / len(side) for side in (these, those)]
    bound = np.sqrt(np.log(2 / _LEVEL) / 2 * (1 / len(these) + 1 / len(those)))
    return bool(np.abs(below[0] - below[1]).max() > max(bound, _SMALLEST_GAP))
