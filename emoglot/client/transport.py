"""The client's HTTP: finding the service, waiting out a restart, and raising its errors."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

import httpx
import msgspec

from emoglot import settings
from emoglot.client import local_service
from emoglot.corpus.inputs import Input
from emoglot.errors import HTTP_STATUSES, InputError, ServiceError
from emoglot.records import Adaptation, Corpus, Job

OUTAGE_SECONDS = 90
_ERRORS = {status: kind for kind, status in HTTP_STATUSES.items()} | dict.fromkeys(
    (400, 413, 415), InputError
)


class Transport:
    def __init__(self, url: str | None, token: str | None) -> None:
        url, token = url or settings.api_url(), token or settings.api_token()
        self._reached = local = url is None
        if url is None:
            if (service := local_service.running()) is None:
                raise ServiceError(
                    f"No service is running in {settings.home()}. Start one with `emoglot up`, "
                    "or set EMOGLOT_URL and EMOGLOT_TOKEN."
                )
            url, token = service.url, token or service.token
        if not token or not token.isascii() or not token.strip().isprintable():
            raise InputError(f"Set EMOGLOT_TOKEN to a token for {url}.")
        if not url.startswith(("http://", "https://")):
            raise InputError(
                f"The service's address, {url}, should start with https:// or http://."
            )
        self._url = url
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/')}/v1/",
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=httpx.Timeout(None, connect=10),  # reading a large upload takes minutes
            trust_env=not local,  # never send the local service's token through a proxy
        )

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        files: Sequence[Input] = (),
        stream: bool = False,
        **arguments: Any,
    ) -> httpx.Response:
        """Send a request, and retry it during an outage. All the client's requests allow that."""
        query = {name: value for name, value in (params or {}).items() if value is not None}
        deadline, unanswered = None, False
        while True:
            try:
                with ExitStack() as opened:
                    parts = [
                        ("found" if f.found else "file", (f.name, opened.enter_context(f.open())))
                        for f in files
                    ]
                    request = self._http.build_request(
                        method, path, params=query, files=parts or None, **arguments
                    )
                    response = self._http.send(request, stream=stream)
                self._reached = True
                # A deletion whose answer was lost finds nothing the second time.
                deleted = unanswered and method == "DELETE" and response.status_code == 404
                if response.is_success or deleted:
                    return response
                problem = _detail(response)
                if response.status_code not in (429, 502, 503):
                    raise _ERRORS.get(response.status_code, ServiceError)(problem)
                unanswered |= response.status_code == 502
            except httpx.TransportError as error:
                unanswered |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                problem = f"The service at {self._url} cannot be reached: {error}"
            deadline = deadline or time.monotonic() + OUTAGE_SECONDS
            if not self._reached or time.monotonic() > deadline:
                raise ServiceError(problem)
            time.sleep(1)

    def call[T](self, kind: type[T], method: str, path: str, **arguments: Any) -> T:
        try:
            return msgspec.json.decode(self.send(method, path, **arguments).content, type=kind)
        except msgspec.DecodeError:
            raise ServiceError(f"What answers at {self._url} is not an emoglot service.") from None

    def list_all[Listed: (Adaptation, Corpus, Job)](
        self, kind: type[Listed], path: str
    ) -> list[Listed]:
        found: list[Listed] = []
        while page := self.call(
            list[Any],
            "GET",
            path,
            params={"limit": 1000, "before": found[-1].id if found else None},
        ):
            found += (msgspec.convert(item, kind) for item in page)
        return found

    def lines(self, path: str, params: Mapping[str, Any]) -> Iterator[bytes]:
        """Yield a response's lines, and raise if fewer arrive than its header announced."""
        broken = ServiceError("The download broke off before the last row. Try again.")
        with closing(self.send("GET", path, params=params, stream=True)) as response:
            missing, rest = int(response.headers["Emoglot-Lines"]), b""
            try:
                # Not `iter_lines`, which also splits at the U+2028 in a post.
                for chunk in response.iter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    missing -= len(lines)
                    yield from lines
            except httpx.TransportError:
                raise broken from None
        if missing:
            raise broken


def _detail(response: httpx.Response) -> str:
    try:
        return str(msgspec.json.decode(response.read())["detail"])
    except msgspec.DecodeError, KeyError, TypeError:
        return f"{response.url} answered {response.status_code} {response.reason_phrase}."
