"""Signing in and out, outages, messages and the API's documentation."""

import ast
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import emoglot
from tests.service.browser.support import assert_tidy, button, choose_files, press, sign_in
from tests.service.support import until


def test_the_page_shows_who_is_signed_in_until_their_token_is_revoked(site, page):
    page.goto(site.url)
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That token is not valid.")
    assert_tidy(page)
    sign_in(page, f" {site.token('ada')}\u200b")
    expect(page.get_by_text("No corpora yet")).to_be_visible()
    page.reload()
    expect(page.get_by_role("banner")).to_contain_text("Signed in as ada")
    site.queue.sql("DELETE FROM tokens")
    page.get_by_role("link", name="Schedules").click()
    expect(page.get_by_role("alert")).to_have_text("Your token is no longer valid.")


@pytest.mark.parametrize("late", ["report", "posts", "preview"])
def test_nothing_of_an_owners_remains_after_signing_out(site, page, late):
    site.study(30)
    site.held = late
    site.open(page, "" if late == "preview" else f"jobs/1/{late}")
    if late == "preview":
        choose_files(page, site.queue.folder / "study.csv")
    until(lambda: site.waiting)
    expect(page.locator(".waiting").last).to_be_visible()
    button(page, "Sign out").click()
    sign_in(page, site.token("eve"))
    site.held = None
    until(lambda: not site.waiting)
    expect(page.get_by_text("No corpora yet")).to_be_visible()
    assert not re.search("happy|study.csv|iframe|Job 1", page.content())
    page.goto(f"{site.url}#/jobs/1/{late}")
    expect(page.get_by_role("alert")).to_have_text("There is no job 1.")


def test_the_banner_goes_when_a_failed_refresh_recovers(site, page):
    site.queue.submit(site.queue.corpus(["hello there"], "ada"))
    site.open(page)
    expect(page.get_by_role("table")).to_contain_text("queued")
    site.broken = "corpora"
    expect(page.get_by_role("alert")).to_contain_text("Trying again")
    expect(page.get_by_role("table")).to_contain_text("queued")
    site.broken = None
    expect(page.get_by_role("alert")).to_have_count(0)


def test_no_message_of_the_service_keeps_a_flag_on_the_page(site, page):
    root = Path(emoglot.__file__).parent.parent
    sources = [path for part in ("emoglot", "db", "api") for path in (root / part).rglob("*.py")]
    messages = [
        "".join(part.value if isinstance(part, ast.Constant) else "text" for part in parts)
        for path in sources
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.JoinedStr | ast.Constant)
        and isinstance(getattr(node, "value", ""), str)
        for parts in [getattr(node, "values", [node])]
    ]
    flagged = [message for message in messages if re.search(r"[ `]--[a-z]", message)]
    assert len(flagged) > 15
    page.goto(site.url)
    reword = "async (all) => all.map((await import('/web/words.js')).forPage)"
    shown = page.evaluate(reword, flagged)
    assert [message for message in shown if re.search(r"--[a-z]", message)] == []
    assert "Name one with “Text column”." in " ".join(shown)


def test_the_documentation_loads_nothing_from_elsewhere_and_names_a_download(site, page):
    site.study(30)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{site.url}redoc")
    expect(page.get_by_text("API docs by Redocly")).to_be_attached()
    page.goto(f"{site.url}docs#/results/export_results")
    press(page, "Authorize")
    page.locator(".modal-ux input").fill(site.token("ada"))
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    button(page, "Try it out").click()
    page.get_by_placeholder("job_id").fill("1")
    button(page, "Execute").click()
    link = page.get_by_role("link", name="Download file")
    expect(link).to_have_attribute("download", "job-1.csv")
