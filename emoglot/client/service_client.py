"""The service, from Python."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import msgspec

from emoglot import records
from emoglot.client.transport import Transport
from emoglot.corpus.inputs import find_inputs
from emoglot.errors import InputError, ModelError
from emoglot.posts import Labelled
lazy from emoglot.client.remote_study import RemoteStudy
lazy from emoglot.corpus import ReadOptions
lazy from emoglot.exports import Layout, Tally, write_export
lazy from emoglot.languages.codes import require_language
lazy from emoglot.reports.files import save_file, save_report, save_sample
lazy from emoglot.statistics.options import Selection

Paths = str | Path | Sequence[str | Path]


class Client:
    """Talks to `url`, or `EMOGLOT_URL`, or else the `emoglot up` that runs in `EMOGLOT_HOME`."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._api = Transport(url, token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._api.close()

    def submit(
        self,
        paths: Paths,
        *,
        pipeline: str = "default",
        language: str | None = None,
        options: ReadOptions | None = None,
        corpus_id: int | None = None,
        name: str | None = None,
        on_upload: Callable[[records.Upload], None] | None = None,
    ) -> records.Job:
        """Upload files into a new corpus, or append them to one, and start a job on it.

        If part of the input is lost, as in a cut archive, the upload's `problems` go to
        `on_upload`. Without one they are an error, and a new corpus is not kept.
        """
        paths = _listed(paths)
        self._check_job(pipeline, language)
        target = corpus_id or self.create_corpus(name or _name_for(paths)).id
        try:
            upload = self.upload(target, paths, options)
            if on_upload:
                on_upload(upload)
            elif upload.problems:
                raise InputError(" ".join(upload.problems))
        except InputError:
            if corpus_id is None:
                self.delete_corpus(target)
            raise
        return self.create_job(target, pipeline, language)

    def _check_job(self, pipeline: str, language: str | None) -> None:
        """Check the pipeline and the language first, so that a mistake costs no upload."""
        if pipeline not in (names := [known.name for known in self.pipelines()]):
            raise InputError(f"The service has no pipeline {pipeline!r}: only {', '.join(names)}.")
        if language is not None:
            require_language(language)

    def create_corpus(self, name: str) -> records.Corpus:
        return self._api.call(records.Corpus, "POST", "corpora", json={"name": name}, **_once())

    def upload(
        self, corpus_id: int, paths: Paths, options: ReadOptions | None = None
    ) -> records.Upload:
        """Append the posts of files, folders or globs to a corpus: all of them, or none."""
        with ExitStack() as cleanup:
            inputs = find_inputs(_listed(paths), None, cleanup, [])
            return self._api.call(
                records.Upload,
                "POST",
                f"corpora/{corpus_id}/posts",
                params=msgspec.structs.asdict(options) if options else {},
                files=inputs,
                **_once(),
            )

    def corpora(self) -> list[records.Corpus]:
        return self._api.list_all(records.Corpus, "corpora")

    def rename_corpus(self, corpus_id: int, name: str) -> records.Corpus:
        return self._api.call(records.Corpus, "PATCH", f"corpora/{corpus_id}", json={"name": name})

    def delete_corpus(self, corpus_id: int) -> None:
        self._api.send("DELETE", f"corpora/{corpus_id}")

    def pipelines(self) -> list[records.NamedPipeline]:
        return self._api.call(list[records.NamedPipeline], "GET", "pipelines")

    def adapt(
        self,
        paths: Paths,
        name: str,
        *,
        pipeline: str = "default",
        labels: Sequence[str] = (),
        label_column: str | None = None,
        label_map: Mapping[str, str] = frozendict(),
        model_labelled: bool = False,
        language: str | None = None,
        options: ReadOptions | None = None,
    ) -> records.Adaptation:
        """Adapt a pipeline to labelled files, and wait. Jobs can name the result's `pipeline`."""
        order = {
            "name": name,
            "pipeline": pipeline,
            "labels": list(labels),
            "label_column": label_column,
            "label_map": [f"{old}={new}" for old, new in label_map.items()],
            "model_labelled": model_labelled,
            "language": language,
            **(msgspec.structs.asdict(options) if options else {}),
        }
        with ExitStack() as cleanup:
            inputs = find_inputs(_listed(paths), None, cleanup, [])
            adaptation = self._api.call(
                records.Adaptation, "POST", "adaptations", params=order, files=inputs, **_once()
            )
        while adaptation.active:
            time.sleep(0.2)
            adaptation = self._api.call(records.Adaptation, "GET", f"adaptations/{adaptation.id}")
        if adaptation.error:
            raise ModelError(f"{name} could not be made. {adaptation.error}")
        return adaptation

    def adaptations(self) -> list[records.Adaptation]:
        return self._api.list_all(records.Adaptation, "adaptations")

    def delete_adaptation(self, adaptation_id: int) -> None:
        self._api.send("DELETE", f"adaptations/{adaptation_id}")

    def create_job(
        self, corpus_id: int, pipeline: str = "default", language: str | None = None
    ) -> records.Job:
        order = {"corpus_id": corpus_id, "pipeline": pipeline, "language": language}
        return self._api.call(records.Job, "POST", "jobs", json=order, **_once())

    def jobs(self) -> list[records.Job]:
        return self._api.list_all(records.Job, "jobs")

    def job(self, job_id: int) -> records.Job:
        return self._api.call(records.Job, "GET", f"jobs/{job_id}")

    def wait(
        self, job_id: int, on_progress: Callable[[records.Job], None] | None = None
    ) -> records.Job:
        """Return the job once it is done, failed or cancelled."""
        pause_seconds = 0.02
        while (job := self.job(job_id)).active:
            if on_progress:
                on_progress(job)
            time.sleep(pause_seconds)
            pause_seconds = min(1.3 * pause_seconds, 0.5)
        return job

    def cancel(self, job_id: int) -> records.Job:
        return self._api.call(records.Job, "POST", f"jobs/{job_id}/cancel")

    def retry(self, job_id: int) -> records.Job:
        """Go on with a failed or cancelled job. A done job's failed posts get a new job."""
        return self._api.call(records.Job, "POST", f"jobs/{job_id}/retry")

    def results(self, job_id: int, *, partial: bool = False) -> Iterator[dict[str, Any]]:
        """Yield a done job's rows in order or, with `partial`, any job's finished rows."""
        for line in self._api.lines(f"jobs/{job_id}/results/stream", {"partial": partial}):
            yield msgspec.json.decode(line)

    def search(self, job_id: int, **conditions: Any) -> Iterator[records.FoundPost]:
        """Yield the finished posts that meet the conditions of `GET /jobs/ID/posts`, in order."""
        start: int | None = 0
        while start is not None:
            query = conditions | {"start": start, "limit": 1000}
            page = self._api.call(records.FoundPosts, "GET", f"jobs/{job_id}/posts", params=query)
            yield from page.posts
            start = page.next

    def export(
        self,
        job_id: int,
        target: str | Path,
        *,
        partial: bool = False,
        format: str | None = None,
        pseudonym_key: bytes | None = None,
    ) -> Tally:
        """Write the file that `emoglot label` would, whole or not at all."""
        lines = self._api.lines(f"jobs/{job_id}/records", {"partial": partial})
        heading = msgspec.json.decode(next(lines))
        return write_export(
            map(msgspec.json.Decoder(Labelled).decode, lines),
            str(target),
            msgspec.convert(heading["layout"], Layout),
            heading["provenance"],
            format=format,
            pseudonym_key=pseudonym_key,
        )

    def study(
        self, job_id: int, *, checked: Paths = (), pseudonymise: bool = False, **options: Any
    ) -> RemoteStudy:
        """Return a done job's samples and findings. `options` are those of `emoglot.Study`."""
        return RemoteStudy(self._api, job_id, checked, pseudonymise, Selection.of(**options))

    def report(
        self,
        job_id: int,
        target: str | Path,
        *,
        figures: str | Path | None = None,
        figure_size: str | None = None,
        **options: Any,
    ) -> None:
        """Write a done job's report, and each figure into the folder `figures`. See `study`."""
        files = self.study(job_id, **options).report_files(bool(figures), figure_size)
        save_report(files, Path(target), Path(figures) if figures else None)

    def sample(self, job_id: int, target: str | Path, count: int = 300, seed: int = 0) -> None:
        """Write a workbook of random posts to label. `study` can draw within groups."""
        save_sample(self.study(job_id).sample(count, seed), Path(target))

    def samples(self, corpus_id: int) -> list[records.StoredSample]:
        """Return the samples that are stored with a corpus, and how far their coders are."""
        return self._api.call(list[records.StoredSample], "GET", f"corpora/{corpus_id}/samples")

    def export_coding(self, coder_id: int, target: str | Path) -> None:
        """Write a coder's labels as CSV, for `checked=` or for adapting."""
        save_file(self._api.send("GET", f"coders/{coder_id}/sheet").content, Path(target))

    def diff(self, before_id: int, after_id: int) -> records.Diff:
        return self._api.call(records.Diff, "GET", f"jobs/{before_id}/diff/{after_id}")

    def add_schedule(
        self,
        corpus_id: int,
        pipeline: str = "default",
        cron: str = records.NIGHTLY,
        timezone: str = "UTC",
        *,
        watch: records.Watch | None = None,
        delivery: records.Delivery | None = None,
    ) -> records.Schedule:
        """`watch` and `delivery` each name one of `schedule_folders`."""
        new = {"corpus_id": corpus_id, "pipeline": pipeline, "cron": cron, "timezone": timezone}
        new |= msgspec.to_builtins({"watch": watch, "delivery": delivery})
        return self._api.call(records.Schedule, "POST", "schedules", json=new)

    def schedule_folders(self) -> list[str]:
        return self._api.call(list[str], "GET", "schedules/folders")

    def schedules(self) -> list[records.Schedule]:
        return self._api.call(list[records.Schedule], "GET", "schedules")

    def remove_schedule(self, schedule_id: int) -> None:
        self._api.send("DELETE", f"schedules/{schedule_id}")

    def run_schedule(self, schedule_id: int) -> records.Run:
        return self._api.call(records.Run, "POST", f"schedules/{schedule_id}/run")

    def schedule_runs(self, schedule_id: int, limit: int = 100) -> list[records.Run]:
        """Return its last runs, newest first."""
        path = f"schedules/{schedule_id}/runs"
        return self._api.call(list[records.Run], "GET", path, params={"limit": limit})


def _listed(paths: Paths) -> Sequence[str | Path]:
    return [paths] if isinstance(paths, str | Path) else paths


def _once() -> dict[str, Any]:
    """Return an idempotency key, so that the service carries out a resent request only once."""
    return {"headers": {"Idempotency-Key": uuid.uuid4().hex}}


def _name_for(paths: Sequence[str | Path]) -> str:
    name = ", ".join(Path(path).name or str(path) for path in paths)[:200]
    return "".join(char if char.isprintable() else "?" for char in name)
