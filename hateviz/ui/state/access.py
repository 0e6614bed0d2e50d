"""What a visitor may do on a server that others share."""

import ipaddress
import re
from pathlib import Path

from hateviz.errors import HatevizError


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def check_not_a_path(name: str) -> None:
    """On a shared server, a model is named as on the hub, and never by its place on the disk."""
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or Path(name.partition("/")[0]).exists():
        raise HatevizError(
            "On a shared server, paths on its disk cannot be named. Give a Hugging Face name such as owner/model."
        )
