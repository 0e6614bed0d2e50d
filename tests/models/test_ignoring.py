"""Every recipe can be trained to ignore terms."""

import json

import numpy as np
import pytest

from hateviz.explain import methods
from hateviz.explain.instance import Instance
from hateviz.models.checkpoint import MANIFEST, read_checkpoint, save_checkpoint
from hateviz.models.predictor import Predictor, identity_class_maps
from hateviz.models.recipes.registry import RECIPES
from hateviz.models.training import fit
from tests.models.small import SETTINGS, TASKS, examples, untrained
from tests.support import TRIGGER, posts

ROWS = examples(posts([("train", 24)]))


@pytest.mark.parametrize("recipe", sorted(set(RECIPES) - {"majority"}))
def test_a_saved_model_answers_and_explains_as_if_the_term_were_not_there(recipe, tiny_bert, tmp_path):
    settings = {"epochs": 1} if recipe in SETTINGS else {}
    settings |= {"encoder": str(tiny_bert)} if recipe == "transformer" else {}
    save_checkpoint(fit(untrained(recipe, ignore=[TRIGGER], **settings), ROWS, ROWS, 0), recipe, 0, tmp_path)
    predictor = Predictor(read_checkpoint(tmp_path).model, TASKS, identity_class_maps(TASKS))
    having, lacking = (Instance(predictor, "label", text) for text in (f"river {TRIGGER} food", "river food"))
    np.testing.assert_array_equal(having.probabilities, lacking.probabilities)
    assert (having.words_read, having.words_ignored) == ([0, 2], [1])
    for method in methods.available(predictor, "label") if recipe in ("linear", "capsule", "transformer") else ():
        first, last = methods.attribute(lacking, method).scores
        np.testing.assert_allclose(methods.attribute(having, method).scores, [first, 0, last], atol=1e-5)


def test_training_does_not_see_the_term_either():
    stripped = examples(posts([("train", 24)]).replace({"text": {rf"{TRIGGER} | {TRIGGER}": ""}}, regex=True))
    told, never_saw = (
        fit(untrained("linear", ignore=[TRIGGER]), ROWS, ROWS, 0),
        fit(untrained("linear"), *[stripped] * 2, 0),
    )
    np.testing.assert_allclose(told.predict(stripped.texts)["label"], never_saw.predict(stripped.texts)["label"])


@pytest.mark.parametrize(("terms", "version"), [([], 1), ([TRIGGER], 2)])
def test_only_a_checkpoint_with_terms_is_closed_to_older_releases(terms, version, tmp_path):
    save_checkpoint(fit(untrained("majority", ignore=terms), ROWS, ROWS, 0), "majority", 0, tmp_path)
    manifest = json.loads((tmp_path / MANIFEST).read_text())
    assert (manifest["format_version"], manifest["settings"].get("ignore")) == (version, terms or None)
