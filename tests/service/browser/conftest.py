import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from emoglot_api.app import create_app
from emoglot_db import pipelines
from tests.service.browser.support import WAIT_MS, Site


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=installed, args=["--disable-gpu"])
        expect.set_options(timeout=WAIT_MS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A phone's screen, in a zone far from UTC. No script may fail, or ask another host."""
    size = {"width": 360, "height": 740}
    with browser.new_context(viewport=size, timezone_id="Asia/Tokyo") as context:
        context.set_default_timeout(WAIT_MS)
        page, urls, errors = context.new_page(), [], []
        page.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors
    assert all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in urls), urls


@pytest.fixture
def site(queue):
    """The API in this process. Its jobs move only when the test steps the queue."""
    queue.do(pipelines.point_name, "default", queue.pipeline_id)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        site = Site(create_app(queue.engine), listener.getsockname()[1], queue)
        options = {"interface": "asgi3", "log_level": "warning", "timeout_graceful_shutdown": 5}
        server = uvicorn.Server(uvicorn.Config(site.serve, **options))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield site
        site.held = None
        server.should_exit = True
        thread.join()
