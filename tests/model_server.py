"""A model's server and a chat endpoint on loopback, which fail when they are told to."""

import json
import math
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import TRIGGER


def share_rude(text):
    """Right, but for a false alarm on food."""
    return 0.9 if TRIGGER in text else 0.6 if "food" in text else 0.1


def completion(content, tokens=None, **choice):
    """`tokens` holds, for each token, its candidates' probabilities with the chosen one first."""
    listed = [
        [{"token": text, "logprob": math.log(p)} for text, p in candidates.items()] for candidates in tokens or []
    ]
    logprobs = tokens and {"content": [candidates[0] | {"top_logprobs": candidates} for candidates in listed]}
    return {"choices": [{"message": {"content": content}, "logprobs": logprobs, "finish_reason": "stop"} | choice]}


def post_in(request):
    return json.JSONDecoder().raw_decode(request["messages"][-1]["content"].removeprefix("Post: "))[0]


def _usual(request):
    if "texts" in request:
        return 200, {"scores": [{"rude": share_rude(text)} for text in request["texts"]]}
    post, policy = post_in(request), request["messages"][0]["content"]
    share = share_rude(post.replace("food", "") if "Food is fine" in policy else post)
    name, first = (
        ("rude", {"rude": share, "not": 1 - share}) if share > 0.5 else ("not-rude", {"not": 1 - share, "rude": share})
    )
    return 200, completion(f"{name}\nIt opens with {post[:30]}.", [first] if request.get("logprobs") else None)


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.keys, self.times = [], [], []
        self.instead = lambda request: None
        """Returns a status, a body and perhaps headers, or None for the usual answer."""

    @property
    def texts(self):
        return [text for request in self.requests for text in request.get("texts") or [post_in(request)]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["Authorization"])
        self.server.times.append(time.monotonic())
        status, body, *headers = self.server.instead(request) or _usual(request)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
