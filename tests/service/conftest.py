import itertools

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from emoglot import EmotionClassifier
from emoglot_api.app import create_app
from emoglot_cli.stack.connection import using
from emoglot_db import tokens
from emoglot_db.engine import make_engine
from emoglot_migrations import upgrade
from tests.service.stepper import Stepper
from tests.service.support import Machine, Service, sentences, write_posts
from tests.tiny import tiny_pipeline

_numbers = itertools.count()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return tiny_pipeline(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def other_head(tmp_path_factory):
    return tiny_pipeline(tmp_path_factory.mktemp("other"), head_seed=1)


@pytest.fixture(scope="session")
def undisturbed(tiny):
    """What the same pipeline gives in this process, with no queue and no database."""
    return EmotionClassifier(tiny).predict


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.remove()


@pytest.fixture(scope="session")
def _service(tmp_path_factory, tiny):
    service = Service(tmp_path_factory.mktemp("service"))
    (service.folder / "imports").mkdir()
    own = service.folder / "folders" / "local"
    for name in "inbox", "results":
        (own / name).mkdir(parents=True)
    write_posts(own / "inbox" / "a.csv", sentences(3, "inbox"))  # now, so that it has time to rest
    service.env["EMOGLOT_SCHEDULE_FOLDER"] = str(own.parent)
    limits = {"EMOGLOT_MAX_UPLOAD_BYTES": "5000000", "EMOGLOT_REQUESTS_PER_MINUTE": "1000000"}
    try:
        with service.up(EMOGLOT_IMPORT_FOLDER=str(service.folder / "imports"), **limits):
            service.run("pipeline", "add", "tiny", tiny)
            yield service
    finally:
        service.remove()


@pytest.fixture
def service(_service):
    _service.calm()
    yield _service
    _service.calm()
    for job in _service.client.jobs():
        if job.active:
            _service.client.cancel(job.id)


@pytest.fixture(scope="session")
def _postgres(tmp_path_factory):
    """A Postgres with no workers, and a migrated template database."""
    machine = Machine(tmp_path_factory.mktemp("postgres"))
    with using(home=machine.home) as stack:
        admin = stack.engine.execution_options(isolation_level="AUTOCOMMIT")
        with admin.connect() as db:  # flushing a database for each test is slow, and of no use
            db.execute(sa.text("ALTER SYSTEM SET fsync = off"))
            db.execute(sa.text("SELECT pg_reload_conf()"))

        def create(name, template):
            with admin.connect() as db:
                db.execute(sa.text(f"CREATE DATABASE {name} TEMPLATE {template}"))
            return machine.home.database_url.replace("/postgres?", f"/{name}?")

        template = make_engine(create("migrated", "template0"))
        with template.begin() as db:
            upgrade(db)
        template.dispose()
        yield create
    machine.remove()


@pytest.fixture
def empty_database_url(_postgres):
    return _postgres(f"test_{next(_numbers)}", "template0")


@pytest.fixture
def database_url(_postgres):
    return _postgres(f"test_{next(_numbers)}", "migrated")


@pytest.fixture
def engine(database_url, monkeypatch):
    """An empty database, which the workers' code in this process uses too."""
    from emoglot_workers import database

    monkeypatch.setenv("EMOGLOT_DATABASE_URL", database_url)
    database.engine.cache_clear()
    yield database.engine()
    database.engine().dispose()
    database.engine.cache_clear()


@pytest.fixture
def queue(engine, tmp_path, tiny):
    return Stepper(engine, tmp_path, tiny)


@pytest.fixture
def api(queue):
    """The API in this process, with no workers but the stepper. `api(owner)` signs in."""

    def sign_in(owner="ada", admin=False):
        token = queue.do(tokens.create, tokens.Caller(owner, admin))
        return TestClient(create_app(queue.engine), headers={"Authorization": f"Bearer {token}"})

    return sign_in
