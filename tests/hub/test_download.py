import os
import socket
import socketserver
import threading
import time
from types import SimpleNamespace

import huggingface_hub
import pytest

from emoglot.errors import ModelError
from emoglot.hub.download import fetch, pin

NAME = "lab/feelings"
STEPS = [f"/api/models/{NAME}", "/tree/", "/resolve/"]


@pytest.fixture
def hub(hub, tmp_path, monkeypatch):
    hub.models[NAME] = tmp_path / "model"
    hub.models[NAME].mkdir()
    for name in ("config.json", "model.safetensors"):
        (hub.models[NAME] / name).write_text(f"all of {name}")
    no_pauses = SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None})
    monkeypatch.setattr(huggingface_hub.utils._http, "time", no_pauses)
    huggingface_hub.close_session()
    yield hub
    huggingface_hub.close_session()


def download():
    return fetch(pin(NAME, "model")[0], {})


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(("status", "said"), [(429, "too many requests"), (503, "is down")])
def test_a_busy_hub_is_not_taken_for_a_wrong_name(hub, step, status, said):
    hub.faults[step] = status
    with pytest.raises(ModelError, match=said):
        download()
    hub.faults.clear()
    assert (download() / "model.safetensors").exists()


def test_a_busy_hub_is_not_taken_for_a_model_without_weights(hub):
    ref = pin(NAME, "model")[0]
    huggingface_hub.hf_hub_download(NAME, "config.json")  # as another program may have
    hub.faults["/api/"] = 429
    with pytest.raises(ModelError, match="too many requests"):
        fetch(ref, {})


@pytest.mark.parametrize("step", STEPS[:2])
def test_a_hub_that_never_answers_is_given_up(hub, monkeypatch, step):
    if step == "/tree/":
        pin(NAME, "model")
    hub.faults[step] = None
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.05)
    with pytest.raises(ModelError, match="did not answer in time"):
        download()


def test_a_limit_of_many_years_is_as_good_as_none(hub, monkeypatch):
    for name in "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT":
        monkeypatch.setattr(huggingface_hub.constants, name, 10**12)
    assert (download() / "config.json").read_text() == "all of config.json"


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_truncated_download_is_fetched_again(hub, name):
    os.truncate(download() / name, 3)
    hub.downloads.clear()
    assert (download() / name).read_text() == f"all of {name}"
    assert set(hub.downloads) == {name}


class SocksProxy(socketserver.BaseRequestHandler):
    """SOCKS 5, to the local hub whatever address is asked for."""

    def handle(self):
        client = self.request
        client.recv(257)
        client.sendall(b"\5\0")
        self.server.asked.append(client.recv(262))
        client.sendall(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(self.server.hub.server_address) as upstream:
            upstream.sendall(client.recv(1 << 16))
            client.sendall(upstream.makefile("rb").read())


def test_a_socks_proxy_is_used(hub, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), SocksProxy) as proxy:
        proxy.hub, proxy.asked = hub, []
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert (download() / "model.safetensors").exists()
        assert len(proxy.asked) == len(hub.requests)
        proxy.shutdown()
