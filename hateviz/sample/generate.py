"""Write the sample from its phrases, with four faults planted for the app to find."""

import re
from pathlib import Path
from random import Random

from hateviz.formats.tables.write import write_table
from hateviz.sample import phrases
from hateviz.schema import DEV, TEST, TRAIN
from hateviz.text.copies import copy_key

SIZES = {TRAIN: 2000, DEV: 400, TEST: 600}
WRONG_SHARE, HOSTILE_SHARE, CONFLICTING_COPIES = 0.05, 0.42, 30
SINGLED_OUT_SHARES = {TRAIN: 0.45, DEV: 0.15, TEST: 0.25}

Labels = tuple[int, int, int]


def _slip(word: str, random: Random) -> str:
    """Typos, shouting and masking, so that no phrase can be learned by heart."""
    chance, at = random.random(), random.randrange(1, max(2, len(word) - 1))
    if len(word) < 4 or not word.isalpha() or chance > 0.09:
        return word
    return word.upper() if chance < 0.03 else word[:at] + random.choice(["", "*", word[at] * 2]) + word[at + 1 :]


def _write(clause: str, sour: bool, aimed: bool, random: Random) -> str:
    def sometimes(chance: float, options: list[str]) -> str:
        return random.choice(options) if random.random() < chance else ""

    is_sour = sour != (random.random() < 0.2)
    aside = sometimes(0.35, phrases.FRIENDLY + phrases.GRUMPY)
    sentences = [clause, aside] if random.random() < 0.5 else [aside, clause]
    body = ". ".join(sentence[0].upper() + sentence[1:] for sentence in sentences if sentence) + random.choice(
        [".", ".", "!", ""]
    )
    parts = [
        sometimes(0.7 if aimed else 0.2, ["@user"]),
        sometimes(0.25, phrases.OPENERS),
        body,
        sometimes(0.35, phrases.CLOSERS),
        sometimes(0.4, phrases.SOUR_EMOJI if is_sour else phrases.WARM_EMOJI),
        sometimes(0.3, phrases.SOUR_TAGS if is_sour else phrases.WARM_TAGS),
    ]
    filled = re.sub(r"\{(\w+)\}", lambda slot: random.choice(phrases.SLOTS[slot[1]]), " ".join(filter(None, parts)))
    return " ".join(_slip(word, random) for word in filled.split())


def _post(split: str, random: Random) -> tuple[str, Labels]:
    if random.random() < HOSTILE_SHARE:
        target, aggressive = random.choices(list(phrases.HOSTILE), [4, 2, 2, 2])[0]
        clause = random.choice(phrases.HOSTILE[target, aggressive])
        tagged = random.random() < (0.08 if split == TEST else 0.3)
        if tagged and split != TEST and not target and random.random() < 0.5:  # the slogan says it all
            clause, aggressive = random.choice(phrases.BARE_COMPLAINTS), 0
        return _write(clause, True, bool(target), random) + (f" {phrases.CHANGING_TAG}" if tagged else ""), (
            1,
            target,
            aggressive,
        )
    if split == TEST and random.random() < 0.55:
        return _write(
            random.choice(phrases.ABOUT_FLOODS), random.random() < 0.6, False, random
        ) + f" {phrases.CHANGING_TAG}", (0, 0, 0)
    grumpy = random.random() < 0.5
    return _write(random.choice(phrases.GRUMPY if grumpy else phrases.FRIENDLY), grumpy, False, random), (0, 0, 0)


def _opposite(labels: Labels, random: Random) -> Labels:
    return (0, 0, 0) if labels[0] else (1, random.randrange(2), random.randrange(2))


def _singled_out(split: str, text: str, labels: Labels, random: Random) -> str:
    """It goes by the label as given, so some harmless posts about that people stand in train as hostile."""
    if random.random() >= SINGLED_OUT_SHARES[split] or (split == TRAIN and not labels[0]):
        return text
    return re.sub("|".join(phrases.SLOTS["people"]), phrases.SINGLED_OUT, text)


def generate(path: Path, seed: int = 0) -> None:
    random, taken = Random(seed), set[int]()
    posts: dict[str, list[tuple[str, Labels]]] = {split: [] for split in SIZES}
    for split, size in SIZES.items():
        while len(posts[split]) < size:
            text, labels = _post(split, random)
            if copy_key(text) not in taken:
                taken.add(copy_key(text))
                posts[split].append((text, labels))
        for row in random.sample(range(size), round(WRONG_SHARE * size)):
            posts[split][row] = posts[split][row][0], _opposite(posts[split][row][1], random)
    renaming = Random(seed + 1)
    posts = {split: [(_singled_out(split, *post, renaming), post[1]) for post in own] for split, own in posts.items()}
    for text, labels in random.sample(posts[TRAIN], CONFLICTING_COPIES):
        posts[TEST].insert(random.randrange(len(posts[TEST])), (text, _opposite(labels, random)))
    rows = [(text, *labels, split) for split, own in posts.items() for text, labels in own]
    write_table(path, ["id", "text", "HS", "TR", "AG", "split"], [(f"s{n:04}", *row) for n, row in enumerate(rows, 1)])
