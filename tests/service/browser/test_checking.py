"""Drawing a sample, and labelling it on the page or in a spreadsheet."""

import csv
import shutil
import subprocess

from playwright.sync_api import expect

from tests.reports.test_report import tick
from tests.service.browser.support import (
    assert_tidy,
    button,
    choose_files,
    downloaded,
    field,
    press,
)
from tests.service.coding import code, draw


def test_a_sample_is_drawn_and_labelled_by_keyboard_and_progress_is_saved(site, page, tmp_path):
    site.study(60)
    site.open(page, "jobs/1/checking")
    expect(page.get_by_text("Nothing is checked yet")).to_be_visible()
    button(page, "Draw a sample").click()
    field(page, "Posts").fill("4")
    field(page, "Draw within").select_option("event")
    expect(page.locator("tbody tr")).to_contain_text(["final", "flood"])
    expect(page.locator("tbody")).to_contain_text("±")
    assert_tidy(page)
    button(page, "Add a label of your own").click()
    field(page, "Label").fill("pride")
    field(page, "What it means").fill("Being proud of one's town")
    page.keyboard.press("Enter")
    expect(button(page, "Remove the label pride")).to_be_visible()
    button(page, "Draw the sample").click()
    button(page, "Label it myself").click()

    def label(number, *keys):
        expect(page.get_by_text(f"Post {number}", exact=True)).to_be_visible()
        for key in keys:
            page.keyboard.press(key)

    label(1, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Mark an emotion, or neutral")
    expect(page.get_by_role("region", name="Codebook")).to_contain_text("proud of one's town")
    assert page.locator(":checked, .label").count() == 0
    assert_tidy(page)
    label(1, "1", "4", "q", "Enter")
    site.held = "posts/2"
    label(2, "2", "0", "Enter", "4")
    expect(page.locator(".option:has(:checked)")).to_have_text(["0Neutral"])
    site.held = None
    site.broken = "posts/3"
    label(3, "3", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("This post is not saved.")
    site.broken = None
    label(3, "Enter")
    label(4)
    page.reload()
    label(4, "Backspace")
    label(3, "3", "5", "Enter")
    label(4, "6", "Enter")
    expect(page.get_by_text("Every post is labelled")).to_be_visible()

    press(page, "Job 1", "link")
    expect(page.get_by_role("group", name="ada")).to_contain_text("4 of 4")
    assert_tidy(page)
    with downloaded(page, "Download", tmp_path).open(newline="") as file:
        rows = [list(row.items())[3:] for row in csv.DictReader(file)]
    marked = [[column for column, cell in row if cell == "1"] for row in rows]
    assert marked == [["anger", "joy", "pride"], ["neutral"], ["sadness"], ["surprise"]]


def test_a_second_coder_needs_only_a_link_and_agreement_is_shown(site, page):
    site.study(60)
    with site.http() as http:
        draw(http, 50)
        code(http, "ada", 44)
        code(http, "Bo", 20)
    site.open(page, "jobs/1/checking")
    expect(page.get_by_role("table", name="Agreement")).to_contain_text("1.00")
    assert_tidy(page)
    button(page, "Add a coder").click()
    field(page, "Name").fill("Cy")
    page.keyboard.press("Enter")
    button(page.get_by_role("group", name="Cy"), "Get their link").click()
    link = field(page, "Link").input_value()
    page.keyboard.press("Escape")
    button(page, "Sign out").click()

    page.goto(link)
    page.locator(".option", has_text="Joy").click()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Cy · 1 of 50 saved")).to_be_visible()
    site.queue.sql("DELETE FROM coders WHERE name = 'Cy'")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("This link no longer works")


def saved_by_libreoffice(path, suffix):
    program = shutil.which("soffice") or shutil.which("libreoffice")
    assert program, "This test needs LibreOffice. scripts/install-browser installs it on Debian."
    folder = path.parent / suffix
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    kind = "csv:Text - txt - csv (StarCalc):59,34,76" if suffix == "csv" else suffix  # ; in UTF-8
    command = program, profile, "--headless", "--convert-to", kind, "--outdir", folder, path
    subprocess.run(command, check=True, capture_output=True)
    return folder / f"{path.stem}.{suffix}"


def test_a_sheet_that_libreoffice_saved_corrects_as_the_original_does(site, page, tmp_path):
    rows = site.study(60)
    with site.http() as http:
        draw(http, 60, own={})
        site.open(page, "jobs/1/checking")
        sheet = downloaded(page, "Get a sheet", tmp_path)
        choose_files(page, sheet)
        expect(page.get_by_role("alert")).to_contain_text("has no labels yet")
        happy = ["happy" in row.post.text for row in rows]
        tick(sheet, lambda position: ["joy" if happy[position] else "neutral"])
        choose_files(page, *(saved_by_libreoffice(sheet, suffix) for suffix in ("xlsx", "csv")))
        expect(page.get_by_text("A sheet with")).to_have_count(2)
        files = {"file": (sheet.name, sheet.read_bytes())}
        expected = http.post("/v1/jobs/1/shares?label=joy", files=files).json()["rows"]
        assert expected[0]["method"] == "corrected"
        for sample in 2, 3:
            found = http.get("/v1/jobs/1/shares", params={"label": "joy", "sample": sample})
            assert found.json()["rows"] == expected
