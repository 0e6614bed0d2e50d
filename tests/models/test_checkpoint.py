import hashlib
from unicodedata import normalize

import numpy as np

from hateviz.models.checkpoint import fingerprints, seen_by_use

COMPOSED = "un café"
APART = normalize("NFD", COMPOSED)


def test_a_text_counts_as_seen_however_its_accents_are_written_and_were_hashed():
    as_it_stood = np.frombuffer(hashlib.blake2b(APART.encode(), digest_size=8).digest(), "<i8")
    seen = {"fitted": fingerprints([APART]), "tuned": as_it_stood, "adapted": fingerprints([])}
    uses = {use: flags.tolist() for use, flags in seen_by_use(seen, [COMPOSED, APART, "un cafe"]).items()}
    assert uses == {"fitted": [True, True, False], "tuned": [True, True, False], "adapted": [False] * 3}
    assert fingerprints([APART]) == fingerprints([COMPOSED])
