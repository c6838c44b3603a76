from contextlib import AsyncExitStack
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import Field, create_model

from emoglot.adapting.labels import MAX_LABELS, read_labels
from emoglot.datasets.labelled import LabelOptions
from emoglot.errors import InputError
from emoglot.languages.codes import require_language
from emoglot.records import Adaptation
from emoglot.statistics.options import MAX_SHEETS
from emoglot_api import forms
from emoglot_api.access import Before, Database, Id, IdempotencyKey, IdField, Limit, Name, Who
from emoglot_api.routes.uploads import Options, as_input, read_options
from emoglot_api.stored_labels import as_inputs
from emoglot_api.turns import in_turn
from emoglot_db import adaptations, pipelines
from emoglot_db.engine import transact_deletion

router = APIRouter(prefix="/adaptations", tags=["adapting"])

_fields: dict[str, Any] = {
    "name": (Name, Field(description="Jobs name the result OWNER/NAME.", examples=["my-study"])),
    "pipeline": (Name, Field("default", description="The pipeline to start from.")),
    "sample": (list[IdField], Field([], max_length=MAX_SHEETS, description="Stored ones, by id.")),
    "labels": (list[Name], Field([], max_length=MAX_LABELS, description="By default, all.")),
    "label_column": (Name | None, Field(None, description="A column of the labels' names.")),
    "label_map": (list[Name], Field([], description="Each renames a label: OLD=NEW.")),
    "model_labelled": (bool, Field(False, description="A language model made the labels.")),
    "language": (Name | None, Field(None, description="That of every post.")),
}
NewAdaptation = create_model("NewAdaptation", __base__=Options, **_fields)


@router.post("", status_code=201, openapi_extra=forms.BODY)
async def create_adaptation(
    request: Request,
    who: Who,
    engine: Database,
    new: Annotated[NewAdaptation, Query()],  # type: ignore[valid-type]
    key: IdempotencyKey = None,
) -> Adaptation:
    """Adapt a pipeline to stored samples, labelled files or both, for the caller alone."""
    order: Any = new
    reading, language = read_options(order), order.language and require_language(order.language)
    if not all("=" in entry for entry in order.label_map):
        raise InputError("Write each renaming of a label as OLD=NEW.")
    renames = dict(entry.split("=", 1) for entry in order.label_map)
    label_options = LabelOptions(tuple(dict.fromkeys(order.labels)), order.label_column, renames)
    async with AsyncExitStack() as cleanup:
        files = []
        if "content-type" in request.headers or not order.sample:
            files = await cleanup.enter_async_context(forms.files(request))

        def start() -> Adaptation:
            with engine.begin() as db:
                base = pipelines.definition(db, pipelines.find(db, order.pipeline, who))
                inputs = [*map(as_input, files), *as_inputs(db, who, order.sample)]
            return adaptations.start(
                engine,
                who,
                order.name,
                read_labels(inputs, base, reading, label_options),
                base=order.pipeline,
                model_labelled=order.model_labelled,
                language=language,
                key=key,
            )

        return await in_turn(request, start)


@router.get("")
def list_adaptations(
    who: Who, engine: Database, before: Before = None, limit: Limit = 100
) -> list[Adaptation]:
    """Newest first."""
    with engine.begin() as db:
        return adaptations.list_newest(db, who, before, limit)


@router.get("/{adaptation_id}")
def show_adaptation(adaptation_id: Id, who: Who, engine: Database) -> Adaptation:
    with engine.begin() as db:
        return adaptations.show(db, who, adaptation_id)


@router.delete("/{adaptation_id}", status_code=204)
def delete_adaptation(adaptation_id: Id, who: Who, engine: Database) -> None:
    """Stop it, or forget its pipeline. Jobs that used the pipeline stay."""
    transact_deletion(engine, lambda db: adaptations.delete(db, who, adaptation_id))
