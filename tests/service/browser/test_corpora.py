"""Reading files, and the corpora and jobs that they become."""

import csv
import re

from playwright.sync_api import expect

from emoglot.exports import FORMATS
from emoglot_db import corpora, jobs
from emoglot_db.tokens import OPERATOR, Caller
from tests.service.browser.support import (
    assert_tidy,
    button,
    choose_files,
    downloaded,
    field,
    press,
)
from tests.service.support import ARABIC, HEBREW, MARKUP, until, write_posts, write_study


def test_the_column_that_is_shown_is_the_one_that_is_labelled(site, page, tmp_path):
    (tmp_path / "odd.csv").write_text("a,b\nhello there,good day\n")
    site.open(page)
    choose_files(page, tmp_path / "odd.csv")
    expect(page.get_by_role("alert")).to_contain_text("Name one with “Text column”.")
    expect(button(page, "Start labelling")).to_be_disabled()
    field(page, "Text column").select_option("a — hello there")
    expect(page.locator(".post")).to_have_text(["hello there"])
    assert_tidy(page)

    site.held = "preview"
    field(page, "Text column").select_option("b — good day")
    expect(button(page, "Start labelling")).to_be_disabled()
    site.held = None
    expect(page.locator(".post")).to_have_text(["good day"])
    press(page, "Start labelling")
    expect(page.get_by_role("heading", name="Job 1")).to_be_focused()
    assert [row.post.text for row in site.queue.finish(1)] == ["good day"]
    expect(page.get_by_role("list", name="Posts")).to_contain_text("good day")


def test_a_preview_has_the_exports_instants_and_each_posts_direction(site, page, tmp_path):
    site.open(page)
    dropped = page.evaluate_handle(
        """(text) => { const data = new DataTransfer();
        data.items.add(new File([text], "<i>study.csv")); return data; }""",
        write_study(tmp_path / "study.csv", 30).read_text(),
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    preview = page.get_by_role("table")
    expect(preview).to_contain_text("2026-05-01 23:30:00 UTC")
    field(page, "Time zone").select_option("Europe/Madrid")
    expect(preview).to_contain_text("2026-05-01 21:30:00 UTC")
    for n, (text, direction) in enumerate([(MARKUP, "ltr"), (ARABIC, "rtl"), (HEBREW, "rtl")]):
        expect(page.locator(".post").nth(n)).to_have_text(text)
        expect(page.locator(".post").nth(n)).to_have_css("direction", direction)
    press(page, "Start labelling")
    expect(page.get_by_role("link", name="<i>study")).to_be_visible()
    site.queue.finish(1)
    press(page, "Download", "link")
    expect(page.locator(".offer")).to_have_count(len(FORMATS) + 1)  # and the provenance
    with downloaded(page, "CSV", tmp_path).open(newline="") as file:
        assert next(csv.DictReader(file))["created_at"] == "2026-05-01T21:30:00Z"
    expect(page.get_by_role("status")).to_contain_text("A ' was put before 1 cell ")
    assert_tidy(page)


def test_a_started_upload_is_neither_discarded_nor_lost_by_leaving(site, page, tmp_path):
    posts = write_posts(tmp_path / "posts.csv", ["hello there"])
    site.open(page)
    choose_files(page, posts)
    press(page, "Discard")
    choose_files(page, posts)
    expect(button(page, "Start labelling")).to_be_enabled()
    assert site.queue.count("corpora") == 0

    site.held = "posts"
    page.evaluate(
        """() => { const [start, , discard] = document.querySelectorAll("form button");
        start.click(); start.click(); discard.click(); }"""
    )
    page.get_by_role("link", name="Schedules").click()
    site.held = None
    until(lambda: page.title() and site.queue.count("jobs"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Schedules")
    page.get_by_role("link", name="Corpora").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("posts.*Job 1 queued")])


def test_a_file_refused_after_its_preview_leaves_no_corpus(site, page, tmp_path):
    posts = write_posts(tmp_path / "large.csv", ["so happy " * 5000] * 100)
    posts.write_bytes(posts.read_bytes() + b"last,caf\xe9 au lait\n")
    site.open(page)
    choose_files(page, posts)
    press(page, "Save without labelling")
    expect(page.get_by_role("alert")).to_contain_text("Name its encoding with “Encoding”")
    assert site.queue.do(corpora.list_newest, OPERATOR, None, 9) == []


def test_a_corpus_is_renamed_appended_to_labelled_and_deleted_by_keyboard(site, page, tmp_path):
    site.queue.corpus(["hello there"], "ada")
    site.open(page)
    press(page, "posts", "link")
    expect(page.get_by_text("Not labelled yet")).to_be_visible()
    press(page, "Rename")
    field(page, "Name").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    choose_files(page, write_posts(tmp_path / "more.csv", ["good day", "so sad"]))
    press(page, "Save without labelling")
    expect(page.get_by_text("3 posts", exact=True)).to_be_visible()
    assert_tidy(page)
    press(page, "Label the posts")
    field(page, "Language of every post").fill("Spanish")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Job 1")).to_be_visible()
    press(page, "Cancel")
    press(page, "Go on")
    expect(button(page, "Cancel")).to_be_focused()
    assert {row.language for row in site.queue.finish(1)} == {"es"}

    press(page, MARKUP, "link")
    press(page, "Delete this corpus")
    page.keyboard.press("Escape")
    press(page, "Delete this corpus")
    press(page, "Delete")
    expect(page.get_by_text("No corpora yet")).to_be_visible()


def test_paging_reaches_every_corpus_and_job(site, page):
    corpus_id = site.queue.corpus(["hello there"], "ada")
    for n in range(44):
        site.queue.do(corpora.create, Caller("ada"), f"later {n}")
        site.queue.do(jobs.cancel, OPERATOR, site.queue.submit(corpus_id))
    site.open(page)
    for names, last in (
        ([f"later {n}" for n in range(43, -1, -1)] + ["posts"], "posts"),
        ([f"Job {n}" for n in range(44, 0, -1)], "Job 1"),
    ):
        for start in 0, 20, 40:
            expect(page.locator("main .name")).to_have_text(names[start : start + 20])
            if start < 40:
                button(page, "Older").click()
        expect(button(page, "Older")).to_be_disabled()
        page.get_by_role("link", name=last, exact=True).click()
    expect(page.get_by_text("No results yet")).to_be_visible()
