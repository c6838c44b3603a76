"""docker-compose.yml, without a Docker engine: Compose checks it, and its commands run here."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from emoglot import Client, settings
from emoglot_cli.stack.binaries import installed, redis_server
from tests.service.support import free_port, until

ROOT = Path(__file__).parents[2]
PASSWORDS = {f"{name}_PASSWORD": f"secret{name}" for name in ("POSTGRES", "REDIS", "FLOWER")}


def compose_config(passwords, *profiles):
    compose = installed(settings.cache(), "docker-compose", "5") / "docker-compose"
    options = [f"--profile={profile}" for profile in profiles]
    return subprocess.run(
        [compose, "--env-file", os.devnull, *options, "config", "--format", "json"],
        cwd=ROOT,
        env=passwords,
        capture_output=True,
        text=True,
        check=False,
    )


def services(*profiles):
    checked = compose_config(PASSWORDS, *profiles)
    assert checked.returncode == 0, checked.stderr
    return json.loads(checked.stdout)["services"]


@pytest.mark.parametrize("missing", PASSWORDS)
def test_there_is_no_default_password(missing):
    assert missing in compose_config(PASSWORDS | {missing: ""}, "cpu").stderr


def test_every_service_is_checked_private_and_on_its_device():
    everything = services("cpu", "gpu")
    for name, service in everything.items():
        assert "healthcheck" in service or name == "migrate"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        if name.endswith("-gpu"):
            assert service["deploy"]["resources"]["reservations"]["devices"][0]["device_ids"]
            assert service["command"] == [*everything[name[:-4]]["command"][:-1], "cuda:0"]
    assert sum(name.endswith("-gpu") for name in everything) == 3


def test_workers_and_the_api_get_the_hubs_settings_and_workers_time_to_stop():
    hub = {"HF_TOKEN": "secret", "HF_ENDPOINT": "https://hub.example.org"}
    given = json.loads(compose_config(PASSWORDS | hub, "cpu", "gpu").stdout)["services"]
    workers = [name for name, service in given.items() if "worker" in service["command"]]
    assert len(workers) == 6
    for name in *workers, "api":
        assert given[name]["environment"].items() >= hub.items()
    assert {given[name]["stop_grace_period"] for name in workers} == {"3m0s"}
    # An empty HF_ENDPOINT would replace the hub's own address.
    assert services("cpu")["embed"]["environment"].get("HF_ENDPOINT") is None


def test_each_services_command_line_runs_against_real_servers(empty_database_url, tmp_path):
    defined = services("cpu")
    del defined["postgres"]
    redis_port, api_port = free_port(), free_port()
    # All that differs from the containers: their network is this machine's loopback.
    here = {
        "redis:6379": f"127.0.0.1:{redis_port}",
        "0.0.0.0": "127.0.0.1",
        "8000": str(api_port),
        "5555": str(free_port()),
        "redis-cli": f"redis-cli -p {redis_port}",
    }
    path = os.pathsep.join([str(Path(sys.executable).parent), str(redis_server().parent)])

    def local(word):
        return re.sub("|".join(map(re.escape, here)), lambda match: here[match[0]], word)

    def call(name, words, start=subprocess.run, **options):
        env = os.environ | {
            key: local(value) for key, value in defined[name]["environment"].items() if value
        }
        env |= {"EMOGLOT_DATABASE_URL": empty_database_url, "PATH": f"{path}:{os.environ['PATH']}"}
        return start([local(word) for word in words], env=env, cwd=tmp_path, **options)

    def healthy(name):
        kind, *words = defined[name]["healthcheck"]["test"]
        words = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
        return call(name, words, capture_output=True).returncode == 0

    call("migrate", defined["migrate"]["command"], check=True)
    assert not healthy("embed")
    defined["redis"]["command"] += ["--bind", "127.0.0.1", "--port", str(redis_port)]
    running = sorted(set(defined) - {"migrate"}, key=lambda name: name == "redis", reverse=True)
    with ExitStack() as stops:
        for name in running:
            process = stops.enter_context(call(name, defined[name]["command"], subprocess.Popen))
            stops.callback(process.terminate)
        for name in running:
            until(lambda name=name: healthy(name))
        token = call("api", ["emoglot", "token", "create", "ada"], capture_output=True, text=True)
        with Client(f"http://127.0.0.1:{api_port}", token.stdout) as client:
            job = client.wait(client.submit(ROOT / "examples" / "posts.csv").id)
            assert job.state == "done", job.error
            assert any(row["emotions"] == ["joy"] for row in client.results(job.id))
