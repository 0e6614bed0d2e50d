"""Hugging Face models, from folders and from a mock hub on loopback."""

import hashlib
import io
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unicodedata import normalize

import huggingface_hub
import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from transformers import BertTokenizer, modeling_utils

from hateviz import HatevizError
from hateviz.features.sentence_vectors import open_encoder
from hateviz.models.external.hugging_face import HuggingFaceClassifier
from hateviz.models.training import fit
from tests.models.small import examples, untrained
from tests.support import posts


def train_encoder(source):
    rows = examples(posts([("train", 20)]))
    return fit(untrained("transformer", encoder=source, epochs=1), rows, rows, 0)


LOADERS = {"recipe": train_encoder, "classifier": HuggingFaceClassifier.open, "sentence vectors": open_encoder}
each_loader = pytest.mark.parametrize("load", LOADERS.values(), ids=LOADERS)


def without_weights(source, target, *parts):
    file = shutil.copytree(source, target) / "model.safetensors"
    weights = {name: array for name, array in load_file(file).items() if not any(part in name for part in parts)}
    save_file(weights, file, {"format": "pt"})
    return str(target)


@each_loader
@pytest.mark.parametrize("lost", ["encoder.layer.0.output.dense.weight", "word_embeddings", "bert."])
def test_a_folder_that_lacks_weights_is_refused(load, lost, tiny_bert, tmp_path):
    with pytest.raises(HatevizError, match=r"lacks \d+ of its encoder's weights"):
        load(without_weights(tiny_bert, tmp_path / "broken", lost))


def test_an_encoder_needs_no_pooler_or_head_and_a_classifier_does(tiny_bert, tmp_path):
    folder = without_weights(tiny_bert, tmp_path / "encoder", "pooler", "classifier")
    np.testing.assert_allclose(open_encoder(folder).encode(["river"]), open_encoder(str(tiny_bert)).encode(["river"]))
    assert train_encoder(folder).predict(["river"])["label"].shape == (1, 2)
    with pytest.raises(HatevizError, match="no trained classification head"):
        HuggingFaceClassifier.open(folder)


@pytest.fixture
def hub(tiny_bert, tmp_path, monkeypatch):
    """Serves `mock/safe`, and `mock/pickled` with only `.bin` weights. Gives the requests, and any call to convert."""
    safe = {file.name: file.read_bytes() for file in tiny_bert.iterdir()}
    weights = load_file(tiny_bert / "model.safetensors")
    torch.save({name: torch.tensor(array) for name, array in weights.items()}, buffer := io.BytesIO())
    pickled = {name: safe[name] for name in safe.keys() - {"model.safetensors"}}
    pickled["pytorch_model.bin"] = buffer.getvalue()
    files = {
        f"/mock/{repository}/resolve/{revision}/{name}": content
        for repository, contents in {"safe": safe, "pickled": pickled}.items()
        for name, content in contents.items()
        for revision in ("main", "a" * 40)
    }
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            requests.append(f"{self.command} {self.path}")
            content = files.get(self.path, b"")
            self.send_response(200 if content else 404)
            headers = (
                {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'} if content else {"X-Error-Code": "EntryNotFound"}
            )
            for name, value in (headers | {"X-Repo-Commit": "a" * 40, "Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content * (self.command == "GET"))

        do_GET = do_HEAD = do_POST = answer  # noqa: N815

        def log_message(self, *arguments):
            pass

    def convert(*arguments, **options):
        """The real one would call an address outside."""
        requests.append("CONVERT")
        return None, "main", False

    def on_loopback(host, *arguments, resolve=socket.getaddrinfo):
        if host != "127.0.0.1":
            pytest.fail(f"A request was about to go to {host}.")
        return resolve(host, *arguments)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        constants = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, value in constants.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", address)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)  # it remembers its endpoint
        monkeypatch.setattr(socket, "getaddrinfo", on_loopback)
        monkeypatch.setattr(modeling_utils, "auto_conversion", convert)
        monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield requests
        server.shutdown()


@each_loader
def test_nobody_is_asked_to_convert_a_hub_model_without_safetensors(load, hub):
    load("mock/pickled")
    for thread in threading.enumerate():
        if "conversion" in thread.name:
            thread.join()
    assert any(request.endswith(".bin") for request in hub)
    assert not [request for request in hub if not request.startswith(("GET", "HEAD"))]


@pytest.mark.parametrize(("name", "file"), [("safe", "model.safetensors"), ("pickled", "pytorch_model.bin")])
def test_a_hub_model_is_the_same_as_its_folder(hub, tiny_bert, name, file):
    from_hub, from_folder = (HuggingFaceClassifier.open(source) for source in (f"mock/{name}", str(tiny_bert)))
    np.testing.assert_array_equal(from_hub.predict(["river"])["label"], from_folder.predict(["river"])["label"])
    assert any(request.startswith("GET") and request.endswith(file) for request in hub)
    assert "CONVERT" not in hub


def test_a_tokenizer_that_keeps_accents_reads_both_spellings_alike(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "cased")
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "café", "river"]
    tokenizer = BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)}, do_lower_case=False)
    tokenizer.save_pretrained(folder)
    texts = ["café river", normalize("NFD", "café river"), "unheard river"]
    classifier = HuggingFaceClassifier.open(str(folder))
    for composed, apart, other in (classifier.predict(texts)["label"], open_encoder(str(folder)).encode(texts)):
        np.testing.assert_allclose(apart, composed, atol=1e-7)
        assert not np.allclose(other, composed, atol=1e-7, rtol=0)
    assert classifier.trace(texts[1]).owners == [-1, 0, 1, -1]
