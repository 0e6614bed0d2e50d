"""A Hugging Face classifier that somebody else has fine-tuned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from hateviz.errors import HatevizError, first_line, listed, quoted
from hateviz.features import hub
from hateviz.features.batches import padded
from hateviz.features.device import best_device, device_of, seeded
from hateviz.features.inference import chosen_precision, predicting
from hateviz.models.nn.network import Output
from hateviz.models.nn.subword_model import SubwordModel, SubwordSettings, read_with_attention
from hateviz.models.nn.training import infer
from hateviz.models.predictor import NO_OR_YES
from hateviz.models.protocol import Model
from hateviz.naming import operation
from hateviz.schema import Scores, Task, Tasks
from hateviz.text.repair import repair

_MOST_TOKENS_AS_VECTORS, _MOST_TOKENS_AS_IDS = 510, 4094
"""Gradients hold every layer's attention in memory, which grows with the square of the length."""

_TRIAL_TEXTS = ("The first of these two texts is long enough for the second to be padded.", "Not so.")


def _is_multi_label(config: Any) -> bool:
    return bool(
        config.num_labels == 1
        or config.problem_type == "multi_label_classification"
        or getattr(config, "function_to_apply", None) == "sigmoid"
    )


def _by_task(logits: Tensor, config: Any) -> list[Tensor]:
    """The softmax of (-z/2, z/2) is the sigmoid of z."""
    return [torch.stack([-z, z], -1) / 2 for z in logits.unbind(-1)] if _is_multi_label(config) else [logits]


def read_tasks(source: str) -> Tasks:
    """One task named `label`; or, for a multi-label head, a yes/no task for each output. No weights are fetched."""
    config = hub.read_config(source)
    if config.problem_type == "regression":
        raise HatevizError(
            f"{quoted(source)} was trained for regression, so its output is no probability.\n"
            f"Turn it into one in a function of your own, and connect that with {operation('add_model')}."
        )
    numbers = sorted(config.id2label)
    names = tuple(str(config.id2label[number]) for number in numbers)
    is_counted = numbers in (list(range(len(names))), list(range(1, len(names) + 1)))
    if not is_counted or len({name.casefold() for name in names}) < len(names):
        raise HatevizError(
            f"The id2label of {quoted(source)} does not say which output is which: it numbers {listed(names)} as "
            f"{listed(numbers)}.\nIn its config.json, give each output a name of its own, counting from 0 or 1."
        )
    return tuple(Task(name, NO_OR_YES) for name in names) if _is_multi_label(config) else (Task("label", names),)


class ClassifierSettings(SubwordSettings):
    token_ids: bool = False
    """Whether it must be given token ids, one text at a time. Otherwise it takes padded batches of vectors."""


class ClassifierNetwork(nn.Module):
    def __init__(self, body: Any) -> None:
        super().__init__()
        self.body = body

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        first_token = (torch.arange(mask.shape[1], device=mask.device) == 0).float().expand_as(mask)
        output, attention = read_with_attention(self.body, vectors, mask, first_token)
        return Output(_by_task(output.logits, self.body.config), attention=attention)


@dataclass(frozen=True)
class _WithoutGradients:
    classifier: "HuggingFaceClassifier"

    def predict(self, texts: Sequence[str]) -> Scores:
        return self.classifier.predict(texts)

    def words_read(self, text: str) -> Iterable[int]:
        return self.classifier.words_read(text)


class HuggingFaceClassifier(SubwordModel[ClassifierSettings]):
    settings_class = ClassifierSettings

    @classmethod
    def open(cls, source: str) -> Self:
        tasks = read_tasks(source)
        with seeded(0):
            body, tokenizer = hub.load_pretrained(source, AutoModelForSequenceClassification)
        model = cls(tasks, ClassifierSettings(max_tokens=_MOST_TOKENS_AS_VECTORS))
        model.network = ClassifierNetwork(body).to(best_device()).eval().requires_grad_(False)
        model.use_pretrained(body.config, tokenizer)
        if not (hub.is_encoder(body.config) and model._takes_vectors()):
            model.settings = ClassifierSettings(max_tokens=_MOST_TOKENS_AS_IDS, token_ids=True)
            model.use_pretrained(body.config, tokenizer)
            model.logits(_TRIAL_TEXTS)
        return model

    def _takes_vectors(self) -> bool:
        """Tried, not looked up: some encoders need the ids, see the padding, or have attention of another shape."""
        expected = self._logits_from_ids(_TRIAL_TEXTS)
        try:
            logits, attention = infer(self.network, self.feed(_TRIAL_TEXTS)), self.attention(_TRIAL_TEXTS[0])
        except Exception:  # noqa: BLE001 - each architecture fails in its own way
            return False
        fits = attention is None or len(attention[0]) == len(attention[1])
        return fits and all(
            np.allclose(z.numpy(), exact, 1e-3, 1e-5) for z, exact in zip(logits, expected.values(), strict=True)
        )

    @torch.no_grad()
    def _logits_from_ids(self, texts: Sequence[str]) -> Scores:
        """With no padding, it does not matter on which side the model wants it, or how it finds a text's end."""
        body: Any = self.network.body
        rows = []
        for text in texts:
            ids, mask = padded([self._tokenizer.encode(repair(text)).ids], device_of(body))
            try:
                rows.append(body(input_ids=ids, attention_mask=mask.long()).logits)
            except (RuntimeError, ValueError, IndexError, TypeError) as error:
                raise HatevizError(
                    f"This {body.config.model_type} model failed on a text: {first_line(error)}.\n"
                    f"Run it in a function of your own, and connect that with {operation('add_model')}."
                ) from error
        by_task = _by_task(torch.cat(rows).cpu().double(), body.config)
        return {task.name: z.numpy() for task, z in zip(self.tasks, by_task, strict=True)}

    def logits(self, texts: Sequence[str]) -> Scores:
        if not self.settings.token_ids:
            return super().logits(texts)
        with predicting(chosen_precision()):
            return self._logits_from_ids(texts)

    def submodel(self, task: str) -> Model:
        return _WithoutGradients(self) if self.settings.token_ids else self

    def build(self) -> nn.Module:
        return ClassifierNetwork(hub.build_empty(self.config, AutoModelForSequenceClassification))
