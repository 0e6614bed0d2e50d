"""Posting JSON to one address, patiently, from several threads."""

import json
import os
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from hateviz.errors import HatevizError, quoted
from hateviz.naming import option

_ATTEMPTS, _FIRST_WAIT, _LONGEST_WAIT = 6, 0.5, 300
_SECONDS_TO_CONNECT = 10
_PASSING = (408, 409, 425, 429, 500, 502, 503, 504, 529)
_OF_THE_REQUEST = (400, 413, 422)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class RequestFailed(HatevizError):
    """One request came to nothing. The next may not."""


class Rejected(RequestFailed):
    """The server will not take the request as it stands."""

    def __init__(self, message: str, body: str) -> None:
        super().__init__(message)
        self.body = body


class _Passing(RequestFailed):
    """Worth another attempt."""


class _Unreachable(_Passing):
    pass


def setting(variable: str, default: float, most: float) -> float:
    with suppress(ValueError):
        if 0 < (value := float(os.environ.get(variable) or default)) <= most:
            return value
    raise HatevizError(f"{variable} cannot be {quoted(os.environ[variable])}. Give a number above 0, up to {most:g}.")


def _explanation(body: str) -> str:
    """Servers put it in `error.message`, `error`, `message` or `detail`, or send plain text."""
    part: Any = body
    with suppress(ValueError):
        part = json.loads(body)
    for key in ("error", "message", "detail"):
        part = part.get(key, part) if isinstance(part, dict) else part
    return " ".join(str(part).split())[:200].rstrip(".")


class Endpoint:
    """The key goes to this address alone, and is taken out of whatever comes back."""

    def __init__(self, url: str, key: str | None, connections: int) -> None:
        self.url, self._key = url, key
        self._timeout = setting("HATEVIZ_TIMEOUT", 120, 3600)
        self.stopped = threading.Event()
        """Once it is set, no further request starts."""
        self._not_before = 0.0
        self._session = requests.Session()
        self._session.trust_env = urlsplit(url).hostname not in _THIS_MACHINE  # a proxy has no business with these
        self._session.auth = self._authorize  # also keeps .netrc out of it
        self._session.mount(f"{urlsplit(url).scheme}://", requests.adapters.HTTPAdapter(pool_maxsize=connections))

    def close(self) -> None:
        self._session.close()

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _without_key(self, text: str) -> str:
        # Local servers are often given a key such as "x" or "none", which is no secret and stands in any answer.
        if not self._key or len(self._key) < 8:
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", "\\/"), "[key]")

    def post(self, content: dict[str, Any]) -> Any:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Passing),
            wait=tenacity.wait_exponential(_FIRST_WAIT) + tenacity.wait_random(0, _FIRST_WAIT),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            sleep=self._sleep,
            reraise=True,
        )
        try:
            return retrying(self._post_once, content)
        except _Unreachable as error:
            raise HatevizError(str(error)) from None

    def _sleep(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise RequestFailed("The sending was stopped.")

    def _post_once(self, content: dict[str, Any]) -> Any:
        self._sleep(0)
        while (pause := self._not_before - time.monotonic()) > 0:
            self._sleep(pause)
        timeout = min(_SECONDS_TO_CONNECT, self._timeout), self._timeout
        try:
            response = self._session.post(self.url, json=content, timeout=timeout, allow_redirects=False)
        except requests.exceptions.SSLError:
            raise HatevizError(f"No secure connection could be made to {self.url}. Check its certificate.") from None
        except requests.ReadTimeout:
            raise _Passing(f"{self.url} gave no answer in {self._timeout:g} s, which HATEVIZ_TIMEOUT sets.") from None
        except requests.RequestException:
            raise _Unreachable(f"{self.url} cannot be reached. Check the address, and that it is running.") from None
        body = self._without_key(response.content.decode(errors="replace"))
        if response.status_code != 200:
            raise self._failure(response, body)
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise RequestFailed(f"{self.url} answered {quoted(body)}, which is not JSON. Check the address.") from None

    def _failure(self, response: requests.Response, body: str) -> HatevizError:
        status = response.status_code
        answered = f"{self.url} answered {status}"
        if response.is_redirect:
            return HatevizError(f"{answered}, a redirect. Texts and keys follow none, so give the final address.")
        if status in (401, 403) and "logprobs" not in body:  # the body is not shown: it often quotes part of the key
            cause = "it does not accept the key" if self._key else "it wants a key"
            return HatevizError(f"{answered}: {cause}. Name the variable that holds one with {option('key_env')}.")
        message = f"{answered}: {_explanation(body) or response.reason}."
        if status in (*_OF_THE_REQUEST, 403):
            return Rejected(message, body)
        if status not in _PASSING or "insufficient_quota" in body:
            return HatevizError(message)
        with suppress(InvalidHeader):
            if (pause := Retry().parse_retry_after(response.headers.get("Retry-After", "0"))) > _LONGEST_WAIT:
                return HatevizError(f"{answered}, and asks for a wait of {pause / 60:,.0f} minutes.")
            self._not_before = max(self._not_before, time.monotonic() + pause)  # every thread waits
        return _Passing(message)
