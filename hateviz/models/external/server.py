"""A server that answers a POST of `{"texts": [...]}` with `{"scores": [{class: score}, ...]}`."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from hateviz.errors import HatevizError, counted, quoted
from hateviz.models.external.answers import Answer

if TYPE_CHECKING:
    from hateviz.models.external.http import Endpoint


class _Response(BaseModel):
    scores: list[dict[str, float] | str | None]


class ServerClient:
    texts_per_request = 32

    def __init__(self, url: str) -> None:
        self.url = url
        self.question: tuple[str, ...] = (url,)

    def ask(self, endpoint: "Endpoint", texts: Sequence[str]) -> list[Answer]:
        body = endpoint.post({"texts": list(texts)})
        try:
            scores = _Response.model_validate(body).scores
        except ValidationError:
            expected = '{"scores": [{"CLASS": SCORE}, ...]}'
            raise HatevizError(f"{self.url} answered {quoted(json.dumps(body))}. It must answer {expected}.") from None
        if len(scores) != len(texts):
            raise HatevizError(f"{self.url} gave {counted(len(scores), 'answer')} for {counted(len(texts), 'text')}.")
        return [Answer(entry or None) for entry in scores]
