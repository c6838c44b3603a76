"""Using the page as a person would."""

import csv

import anyio
from playwright.sync_api import expect
from starlette.responses import Response

from emoglot_db import tokens
from tests.service.support import sentences

WAIT_MS = 60_000
MARKUP = '<img src=x onerror="document.title=1"><b>so happy</b>'
ARABIC = "RT @somebody_with_a_long_name: أنا سعيد جدا"
HEBREW = "@dana https://example.org/a אני שמח מאוד"


class Site:
    """Serves the app. A request waits if its path ends in `held`, and fails if in `broken`."""

    def __init__(self, app, port, queue, page):
        self.app, self.url, self.queue, self.page = app, f"http://127.0.0.1:{port}/", queue, page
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

    def open(self, address="", owner="ada"):
        self.page.goto(f"{self.url}#/{address}")
        sign_in(self.page, self.token(owner))

    def study(self, count=120):
        """Label a corpus of Ada's with dates, authors and two events. Return the job's rows."""
        path = write_study(self.queue.folder / "study.csv", count)
        return self.queue.finish(self.queue.submit(self.queue.corpus(path, "ada")))


def write_study(path, count):
    texts = [MARKUP, ARABIC, HEBREW, "Это ПРЕКРАСНЫЙ день", *sentences(count - 4, "study")]
    rows = [
        (f"p{n}", text, f"2026-05-{1 + n % 28:02} 23:30:00", f"user{n}", ("flood", "final")[n % 2])
        for n, text in enumerate(texts)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text", "date", "author", "event"), *rows])
    return path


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
    behind = "c => c.compareDocumentPosition(document.activeElement) & 4"  # the focus follows it
    key = "Shift+Tab" if control.evaluate(behind) else "Tab"
    for _ in range(60):
        if control.evaluate("control => control === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press(key)
    raise AssertionError(f"Tab never reaches {name}")


def choose_files(page, *paths):
    page.locator("input[type=file]").set_input_files(paths)


def downloaded(page, name, folder):
    """Press a button, and return the file that it saves."""
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def assert_tidy(page):
    """Once it has loaded, the screen fits the window, names no flag and labels every field."""
    expect(page.locator(".waiting, [aria-busy=true]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert " --" not in page.locator("body").inner_text()
    assert page.evaluate("[...document.querySelectorAll('input, select')].every(f => f.labels[0])")
