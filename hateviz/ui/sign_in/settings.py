"""The sign-in file: the provider's settings, and who may enter."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, HttpUrl, StrictBool, ValidationError, field_validator

from hateviz.errors import HatevizError, first_line, quoted
from hateviz.formats.files import existing_file

CALLBACK = "/oauth2callback"

Secret = Annotated[str, Field(min_length=1, repr=False)]


def _lower(address: str) -> str:
    """ASCII only: `str.lower` would turn the Kelvin sign into somebody else's k."""
    return address.encode(errors="replace").lower().decode()


class Provider(BaseModel):
    redirect_uri: str
    cookie_secret: Secret
    client_id: Secret
    client_secret: Secret
    server_metadata_url: HttpUrl
    client_kwargs: dict[str, Any] = {}

    @field_validator("redirect_uri")
    @classmethod
    def _leads_back(cls, uri: str) -> str:
        if not (uri.startswith(("http://", "https://")) and uri.endswith(CALLBACK)):
            raise ValueError(f"it must be the app's address, from http:// or https:// on, and then {CALLBACK}")
        return uri


class Admission(BaseModel, extra="forbid"):
    allow: list[Annotated[str, Field(pattern=r"^[^@\s]*@[^@\s]+$")]] = Field(min_length=1)
    assume_verified: StrictBool = False
    hours: float = Field(12, gt=0, le=24 * 365)

    def admitted(self, claims: Mapping[str, Any]) -> str:
        """The account's e-mail address, in lower case. If it may not enter, this raises why."""
        email, verified = _lower(str(claims.get("email") or "")), claims.get("email_verified")
        if not email:
            raise HatevizError(
                "The provider sent no e-mail address for this account, and hateviz knows people by theirs. "
                "Whoever runs this server must have the provider release the 'email' claim."
            )
        if email.count("@") != 1 or not {email, email[email.index("@") :]} & set(map(_lower, self.allow)):
            raise HatevizError(f"{quoted(email)} is not on the list of who may enter. Ask whoever runs this server.")
        if verified is None and not self.assume_verified:
            raise HatevizError(
                f"The provider did not say whether {quoted(email)} is verified. Whoever runs this server must have "
                "it send 'email_verified', or set assume_verified if people cannot choose their own address there."
            )
        if verified is not None and str(verified).lower() != "true":
            raise HatevizError(f"The provider has not verified {quoted(email)}. Verify it there, and sign in again.")
        return email


class Settings(BaseModel):
    auth: Provider
    hateviz: Admission


def read_settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(existing_file(path).read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise HatevizError(f"{path.name} is not TOML: {first_line(error)}. Mend it.") from error
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        place = " ".join([f"[{fault['loc'][0]}]", *map(str, fault["loc"][1:2])])
        cause = {
            "missing": "is missing",
            "extra_forbidden": "is not a setting",
            "string_pattern_mismatch": 'must list addresses and domains, as in ["name@example.org", "@example.org"]',
        }.get(fault["type"], f"is wrong: {fault['msg'].removeprefix('Value error, ')}")
        # Not chained: the library's own message quotes the secrets.
        raise HatevizError(f"In {path.name}, {place} {cause}. See docs/teams.md.") from None
