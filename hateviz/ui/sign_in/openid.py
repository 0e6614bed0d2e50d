"""Talking to the provider. Authlib speaks the protocol and checks the token; this says what went wrong."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.common.urls import add_params_to_uri
from authlib.integrations.starlette_client import OAuth
from starlette.requests import Request
from starlette.responses import Response

from hateviz.errors import HatevizError, quoted
from hateviz.ui.sign_in.settings import Provider

_SECONDS_TO_ANSWER = 10
_REFUSALS = {
    "access_denied": "The provider refused this sign-in, or it was cancelled there.",
    "mismatching_state": "This sign-in took too long, or was begun in another tab, or cookies are turned off.",
    "expired_token": "The provider's token has expired. If that happens again, a server's clock is wrong.",
    "invalid_client": "The provider does not accept this server's client_id and client_secret.",
}


@asynccontextmanager
async def _client(provider: Provider) -> AsyncIterator[Any]:
    """A new one each time asks for the metadata again, so nobody is sent to a provider that is down."""
    try:
        async with asyncio.timeout(_SECONDS_TO_ANSWER):
            yield OAuth().register(
                "provider",
                client_id=provider.client_id,
                client_secret=provider.client_secret,
                server_metadata_url=str(provider.server_metadata_url),
                client_kwargs={"scope": "openid email profile", "prompt": "select_account", "timeout": None}
                | provider.client_kwargs,
            )
    except AuthlibBaseError as error:
        logging.getLogger("hateviz").warning("A sign-in was refused: %s", error)
        detail = quoted(error.description or error.error)
        raise HatevizError(_REFUSALS.get(str(error.error), f"The sign-in was refused: {detail}.")) from error
    except Exception as error:
        logging.getLogger("hateviz").warning("The sign-in provider failed: %r", error)
        fault = f"did not answer in {_SECONDS_TO_ANSWER} seconds" if isinstance(error, TimeoutError) else "is down"
        raise HatevizError(
            f"The sign-in provider at {provider.server_metadata_url.host} {fault}, or this server has the wrong "
            "address for it. Try again in a moment. The app's terminal has the details."
        ) from error


async def send_to_provider(provider: Provider, request: Request) -> Response:
    async with _client(provider) as client:
        if "S256" in ((await client.load_server_metadata()).get("code_challenge_methods_supported") or ()):
            client.client_kwargs["code_challenge_method"] = "S256"
        redirect: Response = await client.authorize_redirect(request, provider.redirect_uri)
        return redirect


async def claims_of(provider: Provider, request: Request) -> dict[str, Any]:
    """Who has come back from the provider. Some give the e-mail address only when asked for it separately."""
    async with _client(provider) as client:
        token = await client.authorize_access_token(request)
        claims = dict(token.get("userinfo") or {})
        if (
            claims
            and not {"email", "email_verified"} <= set(claims)
            and client.server_metadata.get("userinfo_endpoint")
        ):
            more = await client.userinfo(token=token)
            if more.get("sub") == claims["sub"] and more.get("email"):
                claims = dict(more)
        return claims


async def sign_out_address(provider: Provider) -> str | None:
    """Where the provider ends its own session, if it has such a page and answers."""
    with suppress(HatevizError):
        async with _client(provider) as client:
            if page := (await client.load_server_metadata()).get("end_session_endpoint"):
                back = {"client_id": provider.client_id, "post_logout_redirect_uri": provider.redirect_uri}
                return str(add_params_to_uri(page, back))
    return None
