"""Stops an install on an unsupported system, before the installer fetches any dependency."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class RefuseUnsupportedSystem(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        systems = runpy.run_path(str(Path(self.root, "emoglot", "systems.py")))
        if refusal := systems["refusal"]():
            raise SystemExit(refusal)
