"""`emoglot up`: the local stack, and the API, Flower and beat on top of it."""

import secrets
import signal
import socket
import threading
import time
from contextlib import ExitStack
from functools import partial

import click
from sqlalchemy import Connection

from emoglot import settings
from emoglot.client import local_service
from emoglot.client.local_service import Credentials
from emoglot.errors import InputError, ServiceError
from emoglot.exports import default_key
from emoglot.pipeline.definition import STAGES
from emoglot_cli import display
from emoglot_cli.stack.connection import Stack, using
from emoglot_cli.stack.home import Home
from emoglot_cli.stack.processes import FreezeWatch, emoglot_part
from emoglot_cli.stack.supervision import ensure_supervisor
from emoglot_db import heartbeats, pipelines, pseudonym_keys, tokens
from emoglot_db.disk import Disk

START_SECONDS = 180
OWNER = "local"  # of the token that `emoglot up` prints


def serve(host: str, port: int, flower_port: int) -> None:
    if settings.database_url():
        raise InputError(
            "`emoglot up` runs its own servers. Unset EMOGLOT_DATABASE_URL, or start each part "
            "against yours: `emoglot api`, `emoglot worker embed` and so on."
        )
    if port == flower_port:
        raise InputError("--port and --flower-port must differ.")
    home = Home.open()
    stopping = threading.Event()
    with ExitStack() as exits:
        Disk(home.database_folder).require_room()
        exits.enter_context(local_service.only_one())
        for option, number in ("--port", port), ("--flower-port", flower_port):
            _require_free(host, number, option)
        stack = exits.enter_context(using(pools=True))
        near = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        site = f"http://[{near}]" if ":" in near else f"http://{near}"
        credentials = stack.transact(partial(_set_up, url=f"{site}:{port}"))
        local_service.save(credentials)
        parts = [
            emoglot_part(home, "api", "api", f"--host={host}", f"--port={port}"),
            emoglot_part(
                home,
                "flower",
                *("flower", f"--host={host}", f"--port={flower_port}"),
                EMOGLOT_FLOWER_PASSWORD=credentials.flower_password,
            ),
            emoglot_part(home, "beat", "beat"),
        ]
        if settings.schedule_folder():
            parts.append(emoglot_part(home, "courier", "courier"))
        for part in parts:
            exits.callback(part.stop)
        for stop_signal in signal.SIGINT, signal.SIGTERM:
            signal.signal(stop_signal, lambda *_: stopping.set())
        watch, ready, deadline = FreezeWatch(), False, time.monotonic() + START_SECONDS
        while not stopping.wait(0.2):
            ensure_supervisor(home)
            for part in parts:
                if part.keep_running():
                    display.say(f"{part.name} died and is restarted. See {home.log(part.name)}")
            watch.check(parts)
            if not ready and (ready := _is_ready(stack, near, port, flower_port)):
                _announce(home, credentials, f"{site}:{flower_port}")
            if not ready and time.monotonic() > deadline:
                raise ServiceError(f"The service did not start. See {home.log('api').parent}")
    display.say("Stopped.")


def _require_free(host: str, port: int, option: str) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise ServiceError(f"{error.strerror}. Choose another port with {option}.") from None


def _set_up(db: Connection, url: str) -> Credentials:
    pipelines.register_shipped(db)
    # So this account's downloads, deliveries and own exports all have the same pseudonyms.
    pseudonym_keys.start_with(db, OWNER, default_key())
    saved = local_service.saved()
    valid = saved is not None and tokens.authenticate(db, saved.token) is not None
    token = saved.token if saved and valid else tokens.create(db, tokens.Caller(OWNER, True))
    return Credentials(url, token, saved.flower_password if saved else secrets.token_urlsafe(16))


def _is_ready(stack: Stack, host: str, *ports: int) -> bool:
    try:
        for port in ports:
            socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return stack.transact(heartbeats.alive).keys() >= {*STAGES, "dispatcher"}


def _announce(home: Home, credentials: Credentials, flower_url: str) -> None:
    click.echo(
        f"""emoglot is up. Ctrl-C stops it.

  Page    {credentials.url}
          token {credentials.token}
  API     {credentials.url}/docs
          the same token, as `Authorization: Bearer TOKEN`
  Flower  {flower_url}
          user emoglot, password {credentials.flower_password}
  Logs    {home.log("api").parent}

From this account, `emoglot submit posts.csv` needs no set-up. Give others a token from
`emoglot token create NAME`, to set as EMOGLOT_TOKEN beside EMOGLOT_URL."""
    )
