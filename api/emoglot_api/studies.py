"""What the routes for reports and findings share: a study of a done job."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import Depends, Query, Request
from sqlalchemy import Engine

from emoglot.errors import InputError
from emoglot.scratch import scratch_folder
from emoglot.statistics.labelled_corpus import LabelledCorpus
from emoglot.statistics.options import MAX_SHEETS, Unit
from emoglot.statistics.sheets import Sheet
from emoglot.statistics.study import Study, read
from emoglot_api import forms
from emoglot_api.access import Database, Id, Name, Who
from emoglot_api.routes.results import pseudonym_key, snapshot
from emoglot_api.stored_labels import Coded, SampleIds, stored
from emoglot_api.turns import in_turn
from emoglot_db import job_corpus
from emoglot_db.holds import holding
from emoglot_db.results import Results


def names(description: str, *examples: str) -> Any:
    """Describe a query parameter that can be repeated."""
    shown = [[example] for example in examples]
    return Query(default_factory=list, max_length=50, description=description, examples=shown)


async def _selection(
    where: Annotated[list[Name], names("Conditions that posts must meet.", "position>0")],
    by: Annotated[
        list[Name],
        names("Groupings, such as `event`, `event,language` or `created_at:week`.", "language"),
    ],
    timezone: Annotated[Name, Query(description="Of periods and dates.")] = "UTC",
    count: Annotated[Unit, Query(description="What counts once in a group.")] = "posts",
    retweets: Annotated[bool, Query(description="Whether retweets count.")] = True,
    weight: Annotated[Name | None, Query(description="A column to weight posts by.")] = None,
) -> dict[str, Any]:
    chosen = {"where": where, "by": by, "retweets": retweets}
    return chosen | {"timezone": timezone, "count": count, "weight": weight}


Options = Annotated[dict[str, Any], Depends(_selection)]


@contextmanager
def open_study(
    engine: Engine,
    found: Results,
    options: dict[str, Any],
    sheets: Sequence[Sheet | forms.File] = (),
    pseudonymise: bool = False,
) -> Iterator[Study]:
    """The corpus is kept from `reclaim` until the block ends."""
    key = pseudonym_key(engine, found) if pseudonymise else None
    with holding(engine, found.keys["corpus_id"]):
        table = job_corpus.job_table(engine, found)
        checked = [own if isinstance(own, Sheet) else read_sheet(own, table) for own in sheets]
        yield Study(table, checked=checked, pseudonym_key=key, **options)


def read_sheet(file: forms.File, table: LabelledCorpus) -> Sheet:
    with scratch_folder() as folder:
        with (folder / "sheet").open("wb") as copy:
            shutil.copyfileobj(file.content, copy)
        return read(table, folder / "sheet", Path(file.name).name[-100:])


@dataclass(frozen=True)
class StudyRequest:
    """A request about a job's chosen posts. Stored samples, and sheets in a POST, correct it."""

    job_id: Id
    request: Request
    who: Who
    engine: Database
    options: Options
    sample: SampleIds
    pseudonymise: Annotated[bool, Query(description="Hide who wrote what.")] = False

    def _stored_sheets(self) -> list[Sheet | forms.File]:
        with self.engine.begin() as db:
            found = list(stored(db, self.who, self.sample))
        return [own.sheet() if isinstance(own, Coded) else own for own in found]

    async def answer[T](self, work: Callable[[Study], T]) -> T:
        found = await to_thread.run_sync(snapshot, self.engine, self.who, self.job_id)
        async with AsyncExitStack() as cleanup:
            sheets = await to_thread.run_sync(self._stored_sheets)
            if self.request.method == "POST":
                sheets += await cleanup.enter_async_context(forms.files(self.request))
            if len(sheets) > MAX_SHEETS:
                raise InputError(f"At most {MAX_SHEETS} checked sheets can be given at once.")

            def run() -> T:
                with open_study(self.engine, found, self.options, sheets, self.pseudonymise) as own:
                    return work(own)

            return await in_turn(self.request, run)


Asked = Annotated[StudyRequest, Depends()]
