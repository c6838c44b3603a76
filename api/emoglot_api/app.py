"""The application."""

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from sqlalchemy import Engine

from emoglot import __version__, settings
from emoglot_api import problems
from emoglot_api.bounds import RateLimit, SizeLimit
from emoglot_api.caching import NoStore
from emoglot_api.routes import (
    account,
    adaptations,
    browsing,
    coders,
    corpora,
    findings,
    jobs,
    monitoring,
    redoc,
    reports,
    results,
    samples,
    schedules,
    uploads,
    web_page,
)
from emoglot_api.turns import Turns


def create_app(engine: Engine) -> FastAPI:
    app = FastAPIOffline(
        redoc_url=None,
        title="emoglot",
        version=__version__,
        summary="Upload posts, label them with a pipeline, and read the emotions in each.",
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.engine = engine
    app.state.rate_limit = RateLimit(settings.requests_per_minute())
    app.state.turns, app.state.stream_turns = Turns(), Turns()
    app.add_middleware(SizeLimit, max_upload_bytes=settings.max_upload_bytes())
    app.add_middleware(NoStore)
    problems.install(app)
    for module in (
        account,
        corpora,
        uploads,
        jobs,
        results,
        browsing,
        reports,
        findings,
        samples,
        coders,
        adaptations,
        schedules,
    ):
        app.include_router(module.router, prefix="/v1")
    for module in monitoring, redoc, web_page:
        app.include_router(module.router)
    app.mount("/web", web_page.Files(directory=web_page.FOLDER))
    return app
