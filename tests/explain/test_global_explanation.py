import json

import numpy as np

from hateviz.explain.global_explanation import FALSE_POSITIVE
from hateviz.workspace import cache
from hateviz.workspace.datasets import search
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage


def test_a_global_explanation_finds_the_hashtag_behind_the_false_positives(sample):
    result = sample.drivers("sample-linear", "test")
    falls = {method["method"]: method["comprehensiveness"] for method in result["methods"]}
    assert falls[result["best_method"]] > 3 * falls["random"]
    [wrongly] = [
        group["terms"] for group in result["drivers"] if (group["class"], group["outcome"]) == ("1", "false positive")
    ]
    assert max(wrongly, key=lambda term: term["weight"])["term"] == "#closethegates"

    scope = open_scope(Storage(sample.path), run="sample-linear", split="test")
    [group] = [g for g in explanations.stored_global(scope).drivers if (g.label, g.outcome) == (1, FALSE_POSITIVE)]
    for driver in group.terms:
        is_counted = scope.wrong & (scope.labels == 0) & search.with_term(scope.storage, scope.data, driver.term)
        assert driver.n == len(driver.rows)
        assert np.isin(driver.rows, np.flatnonzero(is_counted)).all()


def test_one_that_release_0_1_stored_is_read(sample):
    scope = open_scope(Storage(sample.path), run="sample-linear", split="dev")
    term = {"term": "lazy", "kind": "word", "weight": 2.5, "n": 4}
    stored = {
        "n": 9,
        "n_measured": 9,
        "best": "occlusion",
        "measured": [{"method": "occlusion", "comprehensiveness": 0.3, "sufficiency": 0.1}],
        "agreements": [{"first": "contribution", "second": "occlusion", "shared": 0.5}],
        "drivers": [{"label": 1, "outcome": "predicted", "terms": [term]}],
        "capsules": [{"terms": ["lazy"], "rows": [3], "effects": [0.1, 0.2]}],
    }
    name = f"survey/{scope.run.id}/HS/dev"
    cache.put_bytes(scope.storage, scope.data, name, str(scope.data.revision), json.dumps(stored).encode())
    [driver] = explanations.stored_global(scope).drivers[0].terms
    assert (driver.term, driver.n, driver.rows) == ("lazy", 4, [])
