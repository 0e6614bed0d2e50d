"""Every request and every message of a page's connection passes here first. Nothing goes on without a sign-in."""

import asyncio
import logging
import time
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from markupsafe import Markup
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hateviz.errors import HatevizError
from hateviz.ui.sign_in import openid
from hateviz.ui.sign_in.settings import CALLBACK, Admission, Provider, read_settings

_EMAIL_HEADER = "x-hateviz-email"
_LONGEST_LINK = 2000
"""The link that was asked for waits in a cookie, which browsers drop at 4 kB."""
_SECONDS_BETWEEN_CHECKS = 1
_POLICY_VIOLATION = 1008
_PAGE = Markup((files("hateviz.ui") / "assets" / "sign_in.html").read_text(encoding="utf-8"))


def in_front(file: Path, port: int) -> tuple[str, list[Middleware], dict[str, Any]]:
    """The app's public address, then the middleware and the Streamlit settings that put sign-in in force."""
    provider = read_settings(file).auth
    provider.redirect_uri = provider.redirect_uri.replace("{port}", str(port))
    home = provider.redirect_uri.removesuffix(CALLBACK)
    url = urlsplit(home)
    cookie = Middleware(
        SessionMiddleware,
        secret_key=provider.cookie_secret + provider.client_secret + provider.client_id,
        session_cookie="hateviz_sign_in",
        max_age=365 * 24 * 3600,  # the gate ends a sign-in sooner
        path=url.path or "/",
        https_only=url.scheme == "https",
    )
    settings = {
        "server.baseUrlPath": url.path.strip("/"),
        "server.corsAllowedOrigins": [f"{url.scheme}://{url.netloc}"],  # a proxy may pass on another Host
        "server.trustedUserHeaders": {_EMAIL_HEADER: "signed_in_as"},
    }
    return home, [cookie, Middleware(Gate, file, provider)], settings


class Gate:
    def __init__(self, app: ASGIApp, file: Path, provider: Provider) -> None:
        self.app, self.file, self.provider = app, file, provider
        self.home = provider.redirect_uri.removesuffix(CALLBACK)
        self.signed_out_at: dict[str, float] = {}

    def _admission(self) -> Admission:
        """Read each time, so that a change to the list holds at once. Without the file nobody may enter."""
        try:
            return read_settings(self.file).hateviz
        except (HatevizError, OSError) as error:
            logging.getLogger("hateviz").warning("Nobody may enter until the sign-in file is mended. %s", error)
            raise HatevizError(
                "Nobody may enter, because this server's sign-in file is missing or damaged. Tell whoever runs it."
            ) from error

    def _email(self, connection: HTTPConnection) -> str:
        """Who is signed in. If nobody is, this raises why."""
        admission, account = self._admission(), connection.session.get("account")
        if not account or account["since"] <= self.signed_out_at.get(account["email"], 0):
            raise HatevizError("Sign in to use this workspace.")
        if time.time() > account["since"] + admission.hours * 3600:
            raise HatevizError("Your sign-in has expired. Sign in again, and you will be back where you were.")
        return admission.admitted(account)

    def _is_signed_in(self, connection: HTTPConnection) -> bool:
        with suppress(HatevizError):
            return bool(self._email(connection))
        return False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Streamlit gets a copy of the scope, because it keeps a session of its own there.
        if scope["type"] == "websocket":
            await self._connect(HTTPConnection(scope), receive, send)
        elif scope["type"] == "http" and (response := await self._intercept(Request(scope))):
            response.headers["Cache-Control"] = "no-store"
            await response(scope, receive, send)
        else:
            await self.app(dict(scope), receive, send)

    async def _intercept(self, request: Request) -> Response | None:
        """None lets the request through."""
        path = request.scope["path"].removeprefix(urlsplit(self.home).path)
        query = request.scope["query_string"].decode("latin-1")
        is_page = request.method in ("GET", "HEAD") and path.count("/") <= 1 and path != CALLBACK
        link = f"{quote(path)}?{query}".rstrip("?") if is_page else request.session.get("link", "/")
        try:
            if path == "/auth/login":
                link = request.query_params.get("link", "")
                return await self._sign_in(request, link if link.startswith("/") else "/")
            if path == CALLBACK:
                return await self._come_back(request, link)
            if path == "/auth/logout":
                return await self._sign_out(request)
            if path != "/_stcore/health":  # it says "ok", for a proxy or a supervisor
                self._email(request)
        except HatevizError as refusal:
            page = _PAGE.format(message=str(refusal), action=f"{self.home}/auth/login", link=link)
            return HTMLResponse(page, 200 if is_page else 401)
        return None

    async def _sign_in(self, request: Request, link: str) -> Response:
        if self._is_signed_in(request):
            return RedirectResponse(self.home + link, 303)
        request.session["link"] = link if len(link) <= _LONGEST_LINK else link.partition("?")[0][:_LONGEST_LINK]
        return await openid.send_to_provider(self.provider, request)

    async def _come_back(self, request: Request, link: str) -> Response:
        # With no parameters, it is from the provider's sign-out page.
        if request.query_params and not self._is_signed_in(request):
            claims = await openid.claims_of(self.provider, request)
            email = self._admission().admitted(claims)
            account = {"email": email, "email_verified": claims.get("email_verified"), "since": time.time()}
            request.session["account"] = account
        return RedirectResponse(self.home + link, 303)

    async def _sign_out(self, request: Request) -> Response:
        if request.method != "POST":  # another site can link here, but its forms are sent without the cookie
            return RedirectResponse(f"{self.home}/", 303)
        if account := request.session.get("account"):
            self.signed_out_at[account["email"]] = time.time()
            request.session.clear()
        return RedirectResponse(await openid.sign_out_address(self.provider) or f"{self.home}/", 303)

    async def _connect(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        """A page's connection lasts only as long as its sign-in. No click that comes later reaches Streamlit."""
        close = {"type": "websocket.close", "code": _POLICY_VIOLATION}
        try:
            email = self._email(connection)
        except HatevizError:
            await send(close)
            return

        async def receive_while_signed_in() -> Message:
            arriving = asyncio.ensure_future(receive())
            try:
                while True:
                    arrived, _ = await asyncio.wait([arriving], timeout=_SECONDS_BETWEEN_CHECKS)
                    if arrived and arriving.result()["type"] != "websocket.receive":
                        return arriving.result()
                    if not self._is_signed_in(connection):
                        await send(close)
                        return close | {"type": "websocket.disconnect"}
                    if arrived:
                        return arriving.result()
            finally:
                arriving.cancel()

        headers = [header for header in connection.scope["headers"] if header[0].lower() != _EMAIL_HEADER.encode()]
        headers.append((_EMAIL_HEADER.encode(), quote(email).encode()))
        await self.app({**connection.scope, "headers": headers}, receive_while_signed_in, send)
