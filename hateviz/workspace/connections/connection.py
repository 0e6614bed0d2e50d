"""Where a connected model is, as its run records it. It holds no key."""

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, ValidationError

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import existing_file
from hateviz.models.external.function import FUNCTION
from hateviz.naming import option
from hateviz.places import given_path
from hateviz.store.runs import Run

SERVER, LLM = "server", "llm"
KINDS = FUNCTION, SERVER, LLM
"""Each stands in the place of a recipe."""
LONGEST_POLICY = 20_000


class Target(BaseModel):
    """What a user allows: one function, one server, or one model at a chat endpoint."""

    model_config = ConfigDict(frozen=True)

    python: str = ""
    folder: str = ""
    """Where a module is looked for, beside the installed ones."""
    url: str = ""
    chat: str = ""
    chat_model: str = ""

    @property
    def kind(self) -> str:
        return LLM if self.chat else SERVER if self.url else FUNCTION

    @property
    def address(self) -> str:
        return self.chat or self.url

    @property
    def title(self) -> str:
        if self.kind == FUNCTION:
            return f"the function {self.python}".strip() + (f" in {self.folder}" if self.folder else "")
        return f"{self.chat_model} at {self.chat}" if self.chat else self.url

    @property
    def file(self) -> Path | None:
        module = self.python.rpartition(":")[0]
        return Path(module) if module.endswith(".py") else None


class Connection(Target):
    policy: str = ""
    revision: str = ""
    """The user's name for the version of the model behind an address."""
    task: str = ""
    mapping: dict[str, str] = {}
    sha256: str = ""
    """Of a function's file."""

    @property
    def target(self) -> Target:
        return Target(**self.model_dump(include=set(Target.model_fields)))

    @property
    def settings(self) -> dict[str, object]:
        return self.model_dump(exclude_defaults=True)


def is_connected(run: Run) -> bool:
    """Whether its model is called only on request."""
    return run.provenance.recipe in KINDS


def connection_of(run: Run) -> Connection | None:
    """None also for a function that was given in memory."""
    with suppress(ValidationError):
        if is_connected(run) and run.provenance.settings:
            return Connection(**run.provenance.settings)
    return None


def file_hash(file: Path | None) -> str:
    return hashlib.sha256(existing_file(file).read_bytes()).hexdigest() if file else ""


def _function(python: str) -> Target:
    """It means the same from any working folder. Nothing is imported yet."""
    module, _, name = python.strip().rpartition(":")
    if not (module and all(map(str.isidentifier, name.split(".")))):
        raise HatevizError(f"{quoted(python)} names no function. Write MODULE:FUNCTION, such as model.py:predict.")
    file = given_path(module if module.endswith(".py") else f"{module}.py")
    if module.endswith(".py") or file.is_file():
        return Target(python=f"{existing_file(file).resolve()}:{name}")
    return Target(python=f"{module}:{name}", folder=str(Path.cwd()))


def _address(url: str, argument: str) -> str:
    """A refusal does not quote it, since it may hold a secret."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or re.search(r"[\s\\]", url):
        raise HatevizError(f"{option(argument)} must be an address such as http://localhost:8000/v1.")
    names = " ".join(name for name, _ in parse_qsl(parts.query))
    if "@" in parts.netloc or re.search("key|token|secret|pass|auth|sig|code", names, re.IGNORECASE):
        raise HatevizError(
            "The address seems to hold a key, and it would be stored in the workspace.\n"
            f"Put the key in an environment variable, and name that with {option('key_env')}."
        )
    return url


def target_of(python: str | None, url: str | None, chat: str | None, chat_model: str | None) -> Target | None:
    """As a user gave it. None if they gave none."""
    if sum(way is not None for way in (python, url, chat)) > 1:
        raise HatevizError(f"Give only one of {option('python')}, {option('url')} and {option('chat')}.")
    if (chat is None) == bool((chat_model or "").strip()):
        raise HatevizError(f"An LLM needs both {option('chat')}, its base URL, and {option('chat_model')}, its name.")
    if chat is not None:
        return Target(chat=_address(chat, "chat").rstrip("/"), chat_model=(chat_model or "").strip())
    if url is not None:
        return Target(url=_address(url, "url"))
    return None if python is None else _function(python)


def read_policy(given: str | os.PathLike[str]) -> str:
    """A file, or the text itself. One line that could be a file's name is taken as one, so that a typo is refused."""
    is_text = isinstance(given, str) and ("\n" in given or not re.search(r"^\S*$|\.\w+$", given))
    if is_text and not os.path.isfile(given):  # noqa: PTH113 - never raises
        return str(given)
    with existing_file(path := given_path(given)).open(encoding="utf-8-sig") as file:
        try:
            return file.read(LONGEST_POLICY + 1)
        except UnicodeDecodeError:
            raise HatevizError(f"{path} is not plain text in UTF-8. Save the policy as that.") from None


def connect(target: Target, task: str, policy: str | None, mapping: Mapping[str, str], revision: str) -> Connection:
    if target.kind != LLM and policy is not None:
        raise HatevizError(f"Only an LLM reads a policy. Give {option('chat')}, or leave out {option('policy')}.")
    if target.kind == LLM and mapping:
        raise HatevizError(f"An LLM answers in the task's own classes. Leave out {option('mapping')}.")
    if target.kind == LLM and not (policy or "").strip():
        raise HatevizError(f"An LLM needs a policy that says what each class means. Give one with {option('policy')}.")
    if len(policy or "") > LONGEST_POLICY:
        raise HatevizError(f"The policy is past the limit of {LONGEST_POLICY:,} characters. Shorten it.")
    policy = (policy or "").strip().encode(errors="replace").decode()
    return Connection(
        **dict(target), policy=policy, revision=revision, task=task, mapping=mapping, sha256=file_hash(target.file)
    )
