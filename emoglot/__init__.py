"""The emotions in social-media posts, in any language."""

from emoglot.errors import EmoglotError
lazy from emoglot.adapting.run import adapt
lazy from emoglot.classifier import EmotionClassifier
lazy from emoglot.client.service_client import Client
lazy from emoglot.statistics.study import Study

__all__ = ["Client", "EmoglotError", "EmotionClassifier", "Study", "adapt"]
__version__ = "0.1.0"
