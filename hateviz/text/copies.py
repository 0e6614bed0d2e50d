"""When two texts count as copies of each other."""

import hashlib
import re
import unicodedata

from hateviz.text.repair import repair

_ADDRESSES = re.compile(r"https?://\S+|@\w+")


def searchable(text: str) -> str:
    return unicodedata.normalize("NFKC", repair(text)).casefold()


def copy_key(text: str) -> int:
    """Equal for texts that differ only in case, spacing, entities, mentions and links."""
    plain = searchable(text)
    content = _ADDRESSES.sub(" ", plain).split() or plain.split()
    digest = hashlib.blake2b(" ".join(content).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)
