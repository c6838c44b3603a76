"""A study of a job on the service."""

from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import httpx
import msgspec

from emoglot.client.transport import Transport
from emoglot.corpus.inputs import find_inputs
from emoglot.reports.files import PAGE
from emoglot.statistics.findings import Findings, Sample
from emoglot.statistics.options import Names, Selection, listed


class RemoteStudy:
    """Has the methods of `emoglot.Study`. The service does the work."""

    def __init__(
        self, api: Transport, job_id: int, checked: Any, pseudonymise: bool, selection: Selection
    ) -> None:
        self._api, self._job_id = api, job_id
        self._sheets = list(dict.fromkeys(Path(path).resolve() for path in listed(checked)))
        self._options = msgspec.to_builtins(selection) | {"pseudonymise": pseudonymise}

    def sample(self, count: int = 300, seed: int = 0, *, simple: bool = False) -> Sample:
        options = self._options | {"n": count, "seed": seed, "simple": simple, "format": "json"}
        return self._api.call(Sample, "GET", f"jobs/{self._job_id}/sample", params=options)

    def shares(self, labels: Names = ()) -> Findings:
        return self._findings("shares", label=labels)

    def compare(self, labels: Names = (), versus: Names = ()) -> Findings:
        return self._findings("compare", label=labels, versus=versus)

    def regress(self, labels: Names, on: Names, versus: Names = ()) -> Findings:
        return self._findings("regression", label=labels, on=on, versus=versus)

    def themes(self, labels: Names = (), peak: str | None = None) -> Findings:
        return self._findings("themes", label=labels, peak=peak)

    def report_files(self, figures: bool, figure_size: str | None) -> dict[str, bytes]:
        if not figures:
            return {PAGE: self._send("report").content}
        zipped = self._send("report", format="zip", figure_size=figure_size).content
        with ZipFile(BytesIO(zipped)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def _findings(self, route: str, **options: Any) -> Findings:
        return msgspec.json.decode(self._send(route, **options).content, type=Findings)

    def _send(self, route: str, **options: Any) -> httpx.Response:
        with ExitStack() as cleanup:
            sheets = [] if route == "themes" else self._sheets
            files = [own for path in sheets for own in find_inputs([path], None, cleanup, [])]
            method, path = "POST" if files else "GET", f"jobs/{self._job_id}/{route}"
            return self._api.send(method, path, params=self._options | options, files=files)
