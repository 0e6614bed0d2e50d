"""The table of recipes. A recipe's module is imported only when it is used, since most need torch."""

from dataclasses import dataclass
from importlib import import_module

from hateviz.errors import unknown
from hateviz.models.protocol import Trainable


@dataclass(frozen=True)
class Recipe:
    location: str
    summary: str
    default_folds: int | None = None
    """Set where cross-validation is cheap enough to do unasked."""
    takes_soft_labels: bool = True

    @property
    def model_class(self) -> type[Trainable]:
        module, name = self.location.split(":")
        model_class: type[Trainable] = getattr(import_module(f"hateviz.models.recipes.{module}"), name)
        return model_class


RECIPES = {
    "linear": Recipe("linear:Linear", "Word and character TF-IDF under logistic regression. Trains in seconds.", 5),
    "attention-lstm": Recipe("attention:AttentionLstm", "An LSTM with attention over its tokens."),
    "capsule": Recipe("capsule:Capsule", "Two BiGRU layers under capsules with dynamic routing."),
    "ensemble": Recipe("ensemble:Ensemble", "attention-lstm and capsule, stacked under an MLP. Trains ten networks."),
    "bilstm": Recipe("bilstm:BiLstm", "Learned embeddings and two BiLSTM layers, a model for each task."),
    "lstm-xgboost": Recipe(
        "lstm_xgboost:LstmXgboost", "XGBoost on an LSTM's features, sentiment or a lexicon.", takes_soft_labels=False
    ),
    "emoji-capsule": Recipe("emoji_capsule:EmojiCapsule", "A BiGRU-capsule network over word and emoji vectors."),
    "transformer": Recipe("transformer:Transformer", "Fine-tunes a Hugging Face encoder, which it downloads once."),
    "majority": Recipe("majority:Majority", "Baseline: always the most frequent class.", takes_soft_labels=False),
    "svm": Recipe("linear:Svm", "Baseline: a linear SVM on TF-IDF of single words.", takes_soft_labels=False),
    "bilstm-avg": Recipe("baselines:BiLstmAverage", "Baseline: a BiLSTM beside the mean word vector."),
    "cnn": Recipe("baselines:Cnn", "Baseline: Kim's convolutional network."),
}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise unknown("recipe", name, RECIPES)
    return RECIPES[name]
