"""The emotions in social-media posts, in any language."""

__version__ = "0.1.0"
