"""The built-in sample. `generate.py` wrote `posts.csv`."""

from pathlib import Path

from hateviz.sample.phrases import SINGLED_OUT, SLOTS

POSTS = Path(__file__).parent / "posts.csv"
PEOPLES = {people: (people, f"{people}s") for people in (*SLOTS["people"], SINGLED_OUT)}
"""The sample's groups, each with the words that name it."""
ABOUT = (
    "A synthetic sample, model-written and model-labelled: mild posts about invented peoples. HS is hostility to a "
    "people, TR is whether it is aimed at one person, AG whether it is aggressive. It has planted faults to find, "
    "and its scores say nothing about real text."
)
