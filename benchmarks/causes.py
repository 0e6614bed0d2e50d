"""Does `shift` name the cause that was planted? Finished cases are kept, so it can be resumed."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import publish
from benchmarks.planted import PLANTS, TARGET_ROWS, Setting, draw_target, side, true_costs
from hateviz.analysis.shift.diagnosis import diagnose
from hateviz.analysis.shift.summary import causes_of, summarise

PAIRS = list(combinations(PLANTS, 2))


def kinds(index: int) -> list[tuple[str, ...]]:
    pairs = [PAIRS[(4 * n + index) % len(PAIRS)] for n in range(4)]
    return [(), (), *((cause,) for cause in PLANTS), *pairs]
