"""Using the page as a person would."""

import anyio
import httpx
from playwright.sync_api import expect
from starlette.responses import Response

from emoglot_db import tokens
from tests.service.support import write_study

WAIT_MS = 60_000


class Site:
    """Serves the app. A request waits if its path ends in `held`, and fails if in `broken`."""

    def __init__(self, app, port, queue):
        self.app, self.url, self.queue = app, f"http://127.0.0.1:{port}/", queue
        self.held = self.broken = None
        self.waiting = 0

    async def serve(self, scope, receive, send):
        path = scope.get("path", "")
        self.waiting += 1
        while self.held and path.endswith(self.held):
            await anyio.sleep(0.02)
        self.waiting -= 1
        app = Response(status_code=503) if self.broken and path.endswith(self.broken) else self.app
        await app(scope, receive, send)

    def token(self, owner):
        return self.queue.do(tokens.create, tokens.Caller(owner))

    def open(self, page, address=""):
        page.goto(f"{self.url}#/{address}")
        sign_in(page, self.token("ada"))

    def http(self):
        headers = {"Authorization": f"Bearer {self.token('ada')}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=WAIT_MS, trust_env=False)

    def study(self, count=120):
        """Label a corpus of Ada's with dates, authors and two events. Return the job's rows."""
        path = write_study(self.queue.folder / "study.csv", count)
        return self.queue.finish(self.queue.submit(self.queue.corpus(path, "ada")))


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(scope, name):
    return scope.get_by_label(name, exact=True)


def press(page, name, role="button"):
    """Reach a control with the Tab key alone, and press it."""
    dialog = page.get_by_role("dialog")
    control = (dialog if dialog.count() else page).get_by_role(role, name=name, exact=True).first
    expect(control).to_be_enabled()
    element = control.element_handle()
    follows = "e => e.compareDocumentPosition(document.activeElement) & 4"
    key = "Shift+Tab" if element.evaluate(follows) else "Tab"
    for _ in range(60):
        if element.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press(key)
    raise AssertionError(f"Tab never reaches {name}")


def choose_files(page, *paths):
    page.locator("input[type=file]").set_input_files(paths)


def downloaded(page, name, folder):
    """Press a button, and return the file that it saves."""
    with page.expect_download() as download:
        page.get_by_role("button", name=name).last.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def assert_tidy(page):
    """Once it has loaded, the screen fits the window, names no flag and labels every field."""
    expect(page.locator(".waiting, [aria-busy=true]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert " --" not in page.locator("body").inner_text()
    assert page.evaluate("[...document.querySelectorAll('input, select')].every(f => f.labels[0])")
