"""Bytes to text."""

import codecs
import re
from pathlib import Path

from charset_normalizer import from_bytes

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.files import existing_file

_GUESSABLE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_CHUNK = 1 << 16
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")


def check_size(path: Path, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise HatevizError(
            f"{path.name} holds more than the limit of {limits.FILE_BYTES // 1024**3} GB. Import it in parts."
        )


def _is_wide(data: bytes) -> bool:
    """UTF-16 without a BOM is valid UTF-8, with a NUL in every other byte. A stray NUL is only text."""
    return 4 * data.count(0, 0, 1000) > min(len(data), 1000)


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding."""
    return _decode(path, _read(path), encoding)


def read_utf8(path: Path, encoding: str | None = None) -> tuple[bytes, str]:
    """The same as UTF-8 bytes. One emoji would make the whole file, as a string, take four bytes a character."""
    data = _read(path)
    if not encoding and not _is_wide(data) and _is_utf8(data):
        # A file that was read with its mark and saved with a new one has two.
        return data.removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8), _utf8_name(data)
    text, name = _decode(path, data, encoding)
    return text.encode(errors="surrogatepass"), name


def _read(path: Path) -> bytes:
    check_size(path, existing_file(path).stat().st_size)
    return path.read_bytes()


def _utf8_name(data: bytes) -> str:
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def _is_utf8(data: bytes) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), _CHUNK):
            decoder.decode(data[start : start + _CHUNK], final=start + _CHUNK >= len(data))
    except UnicodeError:
        return False
    return True


def _decode(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    name = encoding or _utf8_name(data)
    line = 1
    try:
        text = data.decode(name)
        if encoding or not _is_wide(data):
            return text.removeprefix("\ufeff"), name
    except LookupError:
        raise HatevizError(f"There is no encoding {quoted(name)}. Try --encoding utf-8, or cp1252.") from None
    except UnicodeError as error:
        line += data.count(b"\n", 0, getattr(error, "start", 0))
    # UTF-8 with one bad byte also decodes as Windows-1252, with every accent garbled.
    is_damaged_utf8 = not _is_wide(data) and _UTF8_SEQUENCE.search(data)
    guess = None if encoding or is_damaged_utf8 else from_bytes(data, cp_isolation=_GUESSABLE, threshold=0.5).best()
    if guess is None or "\0" in str(guess):
        raise HatevizError(
            f"{path.name}, line {line:,}: this is not {name} text. Save it as UTF-8, or give --encoding."
        )
    return str(guess), guess.encoding
