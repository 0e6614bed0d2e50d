import threading
from concurrent.futures import ThreadPoolExecutor

import torch

from hateviz.features.device import best_device, seeded


def test_only_the_main_thread_gets_apples_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    with ThreadPoolExecutor() as pool:
        assert (best_device().type, pool.submit(best_device).result().type) == ("mps", "cpu")
        monkeypatch.setenv("HATEVIZ_DEVICE", "mps")
        assert pool.submit(best_device).result().type == "cpu"


def test_loading_a_model_in_one_thread_leaves_the_seed_of_another_alone():
    def load():
        with seeded(0):
            is_loading.set()
            has_drawn.wait()

    is_loading, has_drawn = threading.Event(), threading.Event()
    with seeded(1):
        expected = torch.rand(3)
    with ThreadPoolExecutor() as pool, seeded(1):
        pool.submit(load)
        is_loading.wait(0.2)
        drawn = torch.rand(3)
        has_drawn.set()
    assert torch.equal(drawn, expected)
