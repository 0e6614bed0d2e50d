"""Who may use the app, and what a visitor may name. It imports no Streamlit, so the command line can check it first."""

import ipaddress
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hateviz.errors import HatevizError, listed

_AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def check_sign_in(secrets: Mapping[str, Any]) -> list[str]:
    """The list of who may enter."""
    if missing := [key for key in _AUTH_KEYS if not secrets.get("auth", {}).get(key)]:
        raise HatevizError(f"The sign-in file lacks {listed(missing)} under [auth]. See docs/teams.md.")
    allowed = secrets.get("hateviz", {}).get("allow")
    if not allowed or isinstance(allowed, str) or not all(isinstance(entry, str) and "@" in entry for entry in allowed):
        raise HatevizError(
            'The sign-in file must say who may enter. Add under [hateviz]: allow = ["name@example.org", "@example.org"]'
        )
    return list(allowed)


def may_enter(claims: Mapping[str, Any], allowed: Sequence[str]) -> bool:
    email = str(claims.get("email") or "").lower()
    is_listed = email.count("@") == 1 and any(entry.lower() in (email, email[email.index("@") :]) for entry in allowed)
    return is_listed and str(claims.get("email_verified", True)).lower() == "true"


def check_not_a_path(name: str) -> None:
    """On a shared server, a model is named as on the hub, and never by its place on the disk."""
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or Path(name.partition("/")[0]).exists():
        raise HatevizError(
            "On a shared server, paths on its disk cannot be named. Give a Hugging Face name such as owner/model."
        )
