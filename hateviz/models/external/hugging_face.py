"""A Hugging Face classifier that somebody else has fine-tuned."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from hateviz.errors import HatevizError, quoted
from hateviz.features import hub
from hateviz.features.device import best_device, seeded
from hateviz.models.nn.network import Output
from hateviz.models.nn.subword_model import SubwordModel, SubwordSettings, read_with_attention
from hateviz.naming import operation
from hateviz.schema import Task


def _is_multi_label(config: Any) -> bool:
    return bool(config.num_labels == 1 or config.problem_type == "multi_label_classification")


class ClassifierNetwork(nn.Module):
    def __init__(self, body: Any) -> None:
        super().__init__()
        self.body = body

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        first_token = (torch.arange(mask.shape[1], device=mask.device) == 0).float().expand_as(mask)
        output, attention = read_with_attention(self.body, vectors, mask, first_token)
        if _is_multi_label(self.body.config):
            return Output([torch.stack([-z, z], -1) / 2 for z in output.logits.unbind(-1)], attention=attention)
        return Output([output.logits], attention=attention)


class HuggingFaceClassifier(SubwordModel[SubwordSettings]):
    """One task named `label`; or, for a multi-label head, a yes/no task for each output."""

    settings_class = SubwordSettings

    @classmethod
    def open(cls, source: str) -> Self:
        with seeded(0):
            body, tokenizer = hub.load_pretrained(source, AutoModelForSequenceClassification)
        if not hub.is_encoder(body.config):
            raise HatevizError(
                f"{quoted(source)} is not a BERT-like encoder. Use {operation('import_predictions')} for this model."
            )
        names = tuple(str(body.config.id2label[label]) for label in range(body.config.num_labels))
        yes_or_no = tuple(Task(name, ("no", "yes")) for name in names)
        tasks = yes_or_no if _is_multi_label(body.config) else (Task("label", names),)
        model = cls(tasks, SubwordSettings(max_tokens=510))
        model.network = ClassifierNetwork(body).to(best_device()).eval().requires_grad_(False)
        model.use_pretrained(body.config, tokenizer)
        return model

    def build(self) -> nn.Module:
        return ClassifierNetwork(hub.build_empty(self.config, AutoModelForSequenceClassification))
