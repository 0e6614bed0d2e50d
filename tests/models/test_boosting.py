import runpy
import sys

import numpy as np
import xgboost

from hateviz.models import boosting


def test_on_macos_xgboost_gets_one_thread_and_learns_the_same(monkeypatch):
    features = np.random.default_rng(0).normal(size=(60, 3))
    arguments = (features, (features[:, 0] > 0).astype(np.int64)), 2, "none", 0.3, 1, 0
    expected = boosting.booster_logits(boosting.fit_booster(*arguments), features)
    threads = []

    def matrix(*arguments, make=xgboost.DMatrix, **options):
        threads.append(xgboost.get_config()["nthread"])
        return make(*arguments, **options)

    monkeypatch.setattr(xgboost, "DMatrix", matrix)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        on_macos = runpy.run_path(boosting.__file__)
    np.testing.assert_allclose(on_macos["booster_logits"](on_macos["fit_booster"](*arguments), features), expected)
    assert threads == [1, 1]
