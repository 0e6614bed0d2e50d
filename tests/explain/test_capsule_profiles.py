import re

import pytest

from hateviz import HatevizError, Workspace
from tests.models.small import SETTINGS
from tests.support import TRIGGER


def test_the_capsules_that_serve_a_class_name_its_planted_word(trained):
    trained.train("posts", name="routed", model="capsule", settings=SETTINGS["capsule"], task="label")
    found = trained.capsules("routed", "test", task="label")
    assert sum(capsule["share"] for capsule in found["capsules"]) == pytest.approx(1, abs=1e-4)
    for_rude = max(found["capsules"], key=lambda capsule: capsule["effects"]["rude"])
    assert "rude" in for_rude["serves"]
    assert TRIGGER in [word["term"] for word in for_rude["evidence"]["rude"]]
    assert all(word["value"] > capsule["share"] for capsule in found["capsules"] for word in capsule["takes"])
    with pytest.raises(HatevizError, match="has no capsules"):
        trained.capsules("base", "test")


def test_the_summary_does_not_give_a_capsule_of_two_classes_to_one(tmp_path):
    with Workspace(tmp_path) as workspace:
        workspace.fetch("sample")
        found = workspace.capsules("sample-capsule", "dev")
    of_two = sum(len(capsule["serves"]) == 2 for capsule in found["capsules"])
    assert of_two
    assert re.search(rf"\b{of_two} (serves? )?both 'HS=0' and 'HS=1'", found["summary"])
