import subprocess
import threading
import time
from collections import Counter

import pytest

from hateviz import HatevizError
from hateviz.models.external import http
from tests.model_server import completion, post_in, serving
from tests.support import hateviz


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(http, "_FIRST_WAIT", 0.002)


@pytest.fixture
def ask(trained, model_server):
    llm = {"chat": model_server.url, "chat_model": "small", "policy": "Rude is rude", "split": "test"}
    return lambda limit, name="llm": trained.add_model(dataset="posts", name=name, limit=limit, **llm)


def test_requests_go_four_at_a_time(ask, model_server):
    together = threading.Barrier(4, timeout=20)

    def wait_for_the_others(_):
        if len(model_server.requests) > 1:
            together.wait()

    model_server.instead = wait_for_the_others
    assert ask(9)["rows"] == len(model_server.requests) == 9


def test_retry_after_is_honoured_and_passing_failures_are_tried_again(ask, model_server):
    failures = [(503, "busy"), (500, "oops"), (429, "slow down", {"Retry-After": "1"})]
    model_server.instead = lambda _: failures.pop() if failures else None
    assert ask(3)["rows"] == 3
    assert model_server.times[1] - model_server.times[0] >= 1
    assert len(model_server.requests) == 6


def test_a_text_that_always_fails_holds_up_no_other_and_is_asked_again(ask, model_server):
    model_server.instead = lambda request: (500, "oops") if post_in(request) == model_server.texts[0] else None
    made = ask(5)
    assert (made["rows"], made["unscored"]) == (4, 1)
    assert "1 row got no answer" in made["warnings"][0]
    model_server.instead = lambda _: None
    assert ask(5) == {"run": "llm", "rows": 5, "unscored": 0, "sent": 1, "warnings": []}


def test_an_explanation_rests_on_no_failed_request_and_names_a_refused_one(trained, ask, model_server):
    ask(1)
    model_server.instead = lambda request: (500, "oops") if post_in(request).strip() == "river" else None
    with pytest.raises(HatevizError, match="oops"):
        trained.explain("llm", "river food")
    model_server.instead = lambda _: (200, completion("I would rather not."))
    assert "no class after 1 deletion" in trained.explain("llm", "river food")._repr_html_()


def test_a_silent_server_times_out(ask, model_server, monkeypatch):
    monkeypatch.setenv("HATEVIZ_TIMEOUT", "0.05")
    model_server.instead = lambda _: time.sleep(1)
    with pytest.raises(HatevizError, match=r"no answer in 0\.05 s"):
        ask(1)


@pytest.mark.parametrize(
    ("answer", "cause", "most_requests"),
    [
        ((401, "no"), "wants a key", 1),
        ((404, {"error": {"message": "No such model"}}), "No such model", 1),
        ((429, "later", {"Retry-After": "7200"}), "120 minutes", 1),
        ((429, {"error": {"code": "insufficient_quota"}}), "quota", 1),
        ((400, {"detail": "Unknown model"}), "Unknown model", 30),
        ((200, "<html>"), "not JSON", 30),
        ((200, {"choices": []}), "not a chat completion", 30),
    ],
)
def test_a_failure_of_every_request_stops_the_sending(trained, ask, model_server, answer, cause, most_requests):
    model_server.instead = lambda _: answer
    with pytest.raises(HatevizError, match=cause):
        ask(80)
    assert len(model_server.requests) <= most_requests
    assert len(trained.list()["runs"]) == 1


def test_a_redirect_is_not_followed_and_a_stopped_server_is_named(trained, ask, model_server):
    with serving() as other:
        model_server.instead = lambda _: (307, "", {"Location": other.url})
        with pytest.raises(HatevizError, match="redirect"):
            ask(5)
        assert not other.requests
    with pytest.raises(HatevizError, match="cannot be reached"):
        trained.add_model(dataset="posts", name="gone", url=other.url)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"labels": []}, "must answer"),
        ({"scores": [{"rude": 0.5}]}, "1 answer for 2 texts"),
        ({"scores": [{"rude": 3.2}] * 2}, "not logits"),
        ({"scores": [{"toxic": 0.5}] * 2}, "'toxic' is not one of"),
    ],
)
def test_what_a_server_gets_wrong_is_refused_and_not_kept(trained, model_server, body, cause):
    server = {"dataset": "posts", "name": "server", "url": model_server.url, "limit": 2}
    model_server.instead = lambda _: (200, body)
    with pytest.raises(HatevizError, match=cause):
        trained.add_model(**server)
    model_server.instead = lambda _: (200, {"scores": [None, {"toxic": 0.5}]})
    made = trained.add_model(**server, mapping={"toxic": "rude"})
    assert (made["rows"], made["unscored"], made["sent"]) == (1, 1, 2)


def test_options_that_a_reasoning_model_rejects_are_dropped_once(trained, ask, model_server):
    complaints = {
        "max_tokens": (400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        "temperature": (400, "Unsupported value: 'temperature' does not support 0 with this model."),
        "logprobs": (403, "You are not allowed to request logprobs from this model"),
    }

    def reasoning(request):
        for name, (status, message) in complaints.items():
            if name in request:
                return status, {"error": {"message": message}}
        return (200, completion("", finish_reason="length")) if request["max_completion_tokens"] < 1000 else None

    model_server.instead = reasoning
    made = ask(10)
    assert (made["rows"], len(model_server.requests)) == (10, 14)
    assert "10 answers came without probabilities" in made["warnings"][0]
    with pytest.raises(HatevizError, match="no probabilities"):
        trained.threshold("llm", name="strict", value=0.7)


@pytest.mark.slow
def test_a_killed_command_goes_on_where_it_stopped(trained, model_server, command):
    stalled, released = threading.Semaphore(0), threading.Event()

    def stall(_):
        if len(model_server.requests) > 3 and not released.is_set():
            stalled.release()
            released.wait(60)

    model_server.instead = stall
    arguments = "add-model", "--dataset", "posts", "--name", "server", "--url", model_server.url
    with subprocess.Popen(hateviz(trained.path, *arguments), stdin=subprocess.DEVNULL) as child:
        assert all(stalled.acquire(timeout=60) for _ in range(4))
        child.kill()
    released.set()
    assert command(*arguments)["rows"] == 380
    assert Counter(Counter(model_server.texts).values()) == {1: 380 - 4 * 32, 2: 4 * 32}
