"""Sending texts to a server or an LLM, several requests at a time."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from contextvars import copy_context

from hateviz.errors import HatevizError
from hateviz.models.external.answers import Answer, Client
from hateviz.models.external.http import Endpoint, RequestFailed, setting
from hateviz.progress import Progress

_FAILURES_IN_A_ROW = 4
"""Fewer may be down to their texts, which must not hold up the others for ever."""


def send(
    client: Client, key: str | None, texts: Sequence[str], keep: Callable[[dict[str, Answer]], None], progress: Progress
) -> str:
    """`keep` is given each request's answers, in that request's thread. Returns why any texts got none."""
    parallel, size = math.ceil(setting("HATEVIZ_PARALLEL", 4, 256)), client.texts_per_request
    batches = [texts[start : start + size] for start in range(0, len(texts), size)]
    endpoint, failures, in_a_row, answered = Endpoint(client.url, key, parallel), list[RequestFailed](), 0, 0

    def request(batch: Sequence[str]) -> int:
        keep(dict(zip(batch, client.ask(endpoint, batch), strict=True)))
        return len(batch)

    progress(0, f"0 of {len(texts):,} texts answered")
    with closing(endpoint), ThreadPoolExecutor(parallel) as pool:
        try:
            for wave in (batches[:1], batches[1:]):  # the first goes alone, so that a wrong setting costs one request
                for future in as_completed([pool.submit(copy_context().run, request, batch) for batch in wave]):
                    try:
                        answered, in_a_row = answered + future.result(), 0
                    except RequestFailed as error:
                        failures.append(error)
                        if (in_a_row := in_a_row + 1) >= _FAILURES_IN_A_ROW:
                            raise
                    progress(answered / len(texts), f"{answered:,} of {len(texts):,} texts answered")
        except HatevizError as error:
            resume = "\nThe answers so far are kept. Start again to go on from there." if answered else ""
            raise HatevizError(" ".join(str(error).splitlines()) + resume if resume else str(error)) from None
        finally:  # requests under way end, and are kept
            pool.shutdown(wait=False, cancel_futures=True)
            endpoint.stopped.set()
    return str(failures[0]) if failures else ""
