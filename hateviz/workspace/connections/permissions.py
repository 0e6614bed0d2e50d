"""What this user lets each workspace call. It is kept outside the workspace, so it never travels with one."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from platformdirs import user_config_path
from pydantic import BaseModel, TypeAdapter, ValidationError

from hateviz.errors import HatevizError
from hateviz.formats.files import atomic_write
from hateviz.naming import operation, option
from hateviz.workspace.connections.connection import Target
from hateviz.workspace.storage import Storage

_OPENAI_KEY, _OPENAI_URL = "OPENAI_API_KEY", "https://api.openai.com"


class Permission(BaseModel):
    workspace: str
    target: Target
    key_env: str = ""
    """The name of the environment variable that holds the key for that address."""


class NotAllowed(HatevizError):
    def __init__(self, target: Target) -> None:
        super().__init__(
            f"You have not allowed this workspace to call {target.title}.\n"
            f"If you trust it, allow it with {operation('allow')}."
        )
        self.target = target


_FILE = TypeAdapter(list[Permission])


def _file() -> Path:
    return user_config_path("hateviz", appauthor=False) / "allowed.json"


def _every() -> list[Permission]:
    try:
        return _FILE.validate_json(_file().read_bytes())
    except FileNotFoundError:
        return []
    except (OSError, ValidationError):
        raise HatevizError(f"{_file()} cannot be read, so nothing is allowed. Mend it or delete it.") from None


def allowed(storage: Storage) -> dict[Target, Permission]:
    return {entry.target: entry for entry in _every() if entry.workspace == str(storage.folder)}


def _replace(storage: Storage, target: Target, new: list[Permission]) -> None:
    with FileLock(_file().with_suffix(".lock")), atomic_write(_file()) as draft:
        others = [entry for entry in _every() if (entry.workspace, entry.target) != (str(storage.folder), target)]
        draft.write_bytes(_FILE.dump_json([*others, *new], indent=2, exclude_defaults=True))


def _key_in(variable: str, target: Target) -> str:
    """A refusal does not quote the variable's name, which may be a key that was pasted in its place."""
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch("[!-~]+", key):
        raise HatevizError(
            f"The variable that was named for the key of {target.title} holds none here.\n"
            f"Set it before hateviz starts. {option('key_env')} takes the variable's name, never the key itself."
        )
    return key


def allow(storage: Storage, target: Target, key_env: str | None = None) -> None:
    """Without `key_env`, a variable that was named before stays. `""` takes it away."""
    if key_env and _key_in(key_env, target) in target.address:
        raise HatevizError("The address holds the key, and it would be stored in the workspace. Leave it out of that.")
    if key_env is not None or target not in allowed(storage):
        _replace(storage, target, [Permission(workspace=str(storage.folder), target=target, key_env=key_env or "")])


def revoke(storage: Storage, target: Target) -> None:
    _replace(storage, target, [])


def require(storage: Storage, target: Target) -> Permission:
    if (permission := allowed(storage).get(target)) is None:
        raise NotAllowed(target)
    return permission


def key_for(permission: Permission) -> str | None:
    """OpenAI's own variable goes unnamed only where OpenAI's client would send it."""
    meant_for = urlsplit(os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL)[:2]
    is_openai = os.environ.get(_OPENAI_KEY) and urlsplit(permission.target.chat)[:2] == meant_for
    variable = permission.key_env or (_OPENAI_KEY if is_openai else "")
    return _key_in(variable, permission.target) if variable else None
