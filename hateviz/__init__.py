"""See why a hate-speech classifier fails, fix its labels, retrain it, and know whether that helped.

The names in `__all__` are the public API. Every submodule is private, and may change.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from hateviz.errors import HatevizError, RequirementError

if _TYPE_CHECKING:
    from hateviz.api.classifier import Classifier, load_model
    from hateviz.api.explanation import Explanation
    from hateviz.api.workspace import Workspace

__version__ = "0.2.0"
__all__ = ["Classifier", "Explanation", "HatevizError", "RequirementError", "Workspace", "load_model"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that `hateviz --help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module 'hateviz' has no attribute {name!r}")
    module = "classifier" if name == "load_model" else name.lower()
    return getattr(_import_module(f"hateviz.api.{module}"), name)


def __dir__() -> list[str]:
    return __all__
