"""When two texts count as copies of each other."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

from hateviz.text.repair import repair

_ADDRESSES = re.compile(r"https?://\S+|@\w+")


def _single_spaced(text: str) -> str:
    # The space is the only printable whitespace, and looking is twice as fast as splitting.
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def searchable(text: str) -> str:
    """Repaired, in one case and on one line."""
    return _single_spaced(unicodedata.normalize("NFKC", repair(text)).casefold())


def copy_key(text: str) -> int:
    """Equal for texts that differ only in case, spacing, entities, mentions and links."""
    return key_of_searchable(searchable(text))


def key_in_context(key: int, context: Sequence[str]) -> int:
    """A text's key, changed so that it is equal only where the turns before it are copies too."""
    return key_of_searchable(repr([key, *map(copy_key, context)])) if context else key


def key_of_searchable(plain: str) -> int:
    if "@" in plain or "://" in plain:
        plain = " ".join(_ADDRESSES.sub(" ", plain).split()) or plain
    return int.from_bytes(hashlib.blake2b(plain.encode(errors="replace"), digest_size=8).digest(), "big", signed=True)
