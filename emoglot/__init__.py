"""The emotions in social-media posts, in any language."""

from importlib import import_module
from typing import TYPE_CHECKING

from emoglot.errors import EmoglotError

if TYPE_CHECKING:
    from emoglot.classifier import EmotionClassifier
    from emoglot.client import Client

__all__ = ["Client", "EmoglotError", "EmotionClassifier"]
__version__ = "0.1.0"

_MODULES = {"Client": "emoglot.client", "EmotionClassifier": "emoglot.classifier"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
