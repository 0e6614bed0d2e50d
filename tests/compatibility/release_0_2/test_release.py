"""Today's code keeps the surface of release 0.2, and opens whole what that release stored."""

import json
import shutil

import pytest

import hateviz
from tests.compatibility.surface import promises

from .program import CHECKPOINTS, HERE, read_back, said_by

AS_RELEASED = json.loads((HERE / "read_back.json").read_text(encoding="utf-8"))


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, entry in entries for place, leaf in leaves(entry, (*path, key)).items()}


def check(today, released):
    """Keys and columns that came later are let be."""
    today, released = leaves(today), leaves(released)
    assert {place: today.get(place) for place in released} == pytest.approx(released, abs=1e-4)


def test_every_name_argument_flag_and_key_is_still_there():
    assert set((HERE / "surface.txt").read_text(encoding="utf-8").splitlines()) - promises() == set()


@pytest.mark.parametrize("open_as", [hateviz.Workspace.restore, shutil.unpack_archive], ids=["backup", "folder"])
def test_the_workspace_opens_whole(open_as, tmp_path):
    open_as(HERE / "workspace.zip", tmp_path / "old")
    with hateviz.Workspace(tmp_path / "old") as workspace:
        check(read_back(workspace), AS_RELEASED)


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_predicts_as_it_did(name):
    check(said_by(hateviz.load_model(HERE / name)), AS_RELEASED["fresh"][name])
