import json
import os
import pkgutil
import threading

import huggingface_hub
import pytest
from huggingface_hub import hf_api

from emoglot.hub import conversion
from emoglot.pipeline.items import Passage
from emoglot.pipeline.stage import Machine
from emoglot.resolve import resolve_pipeline
from emoglot.stages import CLASSIFY, EMBED
from tests.local_hub import LocalHub


@pytest.fixture(autouse=True, scope="session")
def _own_deployment(tmp_path_factory):
    """Keep the tests away from the developer's own data and servers."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("EMOGLOT_") and name != "EMOGLOT_CACHE":
                patch.delenv(name)
        patch.setenv("EMOGLOT_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def convert_here(monkeypatch, shared_cache):
    """Run the real converters in this process, which spares each an import of transformers."""

    def convert(converter, request, folder):
        staging = folder.with_suffix(".partial")
        staging.mkdir(exist_ok=True)
        pkgutil.resolve_name(converter)(staging, **json.loads(request))
        staging.rename(folder)

    monkeypatch.setenv("EMOGLOT_CACHE", str(shared_cache))
    monkeypatch.setattr(conversion, "_convert", convert)


@pytest.fixture
def score(convert_here):
    """Take texts through a pipeline's embed and classify stages."""

    def run(name, texts, language=None):
        pipeline = resolve_pipeline(name)
        machine = Machine("cpu", 1)
        embeddings = EMBED.load(pipeline, machine)([Passage(text, language) for text in texts])
        return CLASSIFY.load(pipeline, machine)(embeddings)

    return run


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with LocalHub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("EMOGLOT_HOME", str(tmp_path / "my home"))
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        for name, value in {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        yield server
        server.closing.set()
        server.shutdown()
