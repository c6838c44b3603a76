"""The deployment, as the environment describes it. No other module reads `EMOGLOT_*`."""

import os
from pathlib import Path

import platformdirs


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def home() -> Path:
    """The local stack's folder: its database, logs and credentials."""
    return _folder("EMOGLOT_HOME", platformdirs.user_data_path("emoglot"))


def cache() -> Path:
    """Converted models and downloaded servers. Anything in it can be made again."""
    return _folder("EMOGLOT_CACHE", platformdirs.user_cache_path("emoglot"))
