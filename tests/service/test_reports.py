"""Reports on jobs, and the web page in a real browser."""

import csv
import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from emoglot import EmotionClassifier
from tests.reports.test_report import numbers, tick
from tests.reports.test_side_labels import HEADS
from tests.service.support import sentences, write_posts
from tests.tiny import tiny_pipeline

MARKUP = '<img src=x onerror="document.title=1"><b>so happy</b>'
ARABIC = "أنا سعيد جدا اليوم!"


def test_a_jobs_report_agrees_with_its_exports(service, tiny, tmp_path):
    texts = [*sentences(150, "report"), "", "Estoy muy contenta con mi trabajo nuevo"] * 2
    with (tmp_path / "posts.csv").open("w", newline="") as file:
        rows = ((text, f"2026-05-{1 + n % 28:02} 23:59:59", n % 3) for n, text in enumerate(texts))
        csv.writer(file).writerows([("text", "date", "it's 100% wave"), *rows])
    by = "--by", "it's 100% wave"
    out, pages = tmp_path / "out.csv", [tmp_path / f"{n}.html" for n in range(3)]
    service.run("label", file.name, "-o", out, "--pipeline", tiny, "--report", pages[0], *by)
    job = service.client.wait(service.client.submit(file.name, pipeline="tiny").id)
    service.run("sample", job.id, "-n", 60, "-o", tmp_path / "check.xlsx")
    checked = "--checked", tick(tmp_path / "check.xlsx", lambda n: ["joy" if n % 2 else "neutral"])
    service.run("report", job.id, "-o", pages[1], *by, *checked, "--figures", tmp_path / "figures")
    service.run("report", out, "-o", pages[2], *by, *checked)

    labelled, served, exported = (page.read_text() for page in pages)
    for name in "time", "language", "by-1", "together":
        assert numbers(labelled, name) == numbers(served, name) == numbers(exported, name)
    assert numbers(served, "shares") == numbers(exported, "shares")
    assert len(numbers(served, "map")) == 302
    assert (tmp_path / "figures" / "map.png").exists()
    assert "threshold (anger 0.5, disgust 0.5" in exported
    assert "<dd>50.0%</dd>" in served


@pytest.fixture
def page(service):
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=installed)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        expect.set_options(timeout=120_000)
        page.set_default_timeout(120_000)
        yield page
        browser.close()


def press(page, name, scope=None):
    """Reach a button with the Tab key alone, and press it."""
    button = (scope or page).get_by_role("button", name=name, exact=True)
    expect(button).to_be_visible()
    for _ in range(60):
        if button.evaluate("button => button === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def test_the_journey_from_a_file_to_results_on_a_narrow_screen(service, page, tmp_path):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(service.url)
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    page.keyboard.type(service.run("token", "create", "browser")[0].strip())
    page.keyboard.press("Enter")

    (tmp_path / "odd.csv").write_text("a,b\nhello there,good day\n")
    page.locator("#files").set_input_files(tmp_path / "odd.csv")
    expect(page.get_by_role("alert")).to_contain_text("no text column")
    page.get_by_label("Text column").fill("b")
    press(page, "Read again")
    expect(page.locator("#preview")).to_contain_text("good day")

    texts = [MARKUP, ARABIC, *[MARKUP] * 2, "@bo hi", *sentences(3000, "page")]
    content = write_posts(tmp_path / "posts.csv", texts).read_text()
    dropped = page.evaluate_handle(
        """([name, text]) => { const data = new DataTransfer();
        data.items.add(new File([text], name)); return data; }""",
        ["<i>posts.csv", content],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#notes")).to_contain_text("3,005 posts, read as CSV (text: text, id: id)")
    expect(page.locator("#preview td").nth(1)).to_have_text(MARKUP)
    expect(page.get_by_text(ARABIC)).to_have_css("direction", "rtl")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    (service.sabotage / "delay").write_text("2")
    page.get_by_label("Pipeline").select_option("tiny")
    press(page, "Start labelling")
    job = page.locator("#jobs li").first
    expect(job).to_contain_text(re.compile(r"<i>posts.csv\s+running"))
    press(page, "Cancel", job)
    expect(job).to_contain_text("cancelled")
    service.calm()
    press(page, "Go on", job)
    expect(job).to_contain_text("3,005 of 3,005 posts")

    with page.expect_download() as download:
        press(page, "Download CSV", job)
    with download.value.path().open(newline="") as file:
        assert [row["text"].removeprefix("'") for row in csv.DictReader(file)] == texts
    expect(job.get_by_role("status")).to_contain_text("A ' was put before 1 cell ")
    press(page, "Report", job)
    report = page.frame_locator("#report-frame")
    expect(report.get_by_role("heading", level=1)).to_have_text("Emotions in <i>posts.csv")
    expect(report.locator("figure img").first).not_to_have_js_property("naturalWidth", 0)

    corpus = service.client.corpora()[0]
    service.client.add_schedule(corpus.id, "tiny", "0 4 * * *")
    expect(page.locator("#schedules")).to_contain_text("0 4 * * * (UTC)")
    service.client.delete_corpus(corpus.id)
    assert [c for c in service.client.corpora() if c.owner == "browser"] == []

    assert page.title() == "emoglot"
    assert not errors
    assert all(url.startswith((service.url, "data:", "blob:")) for url in requests)


def test_a_wrong_grouping_is_refused_before_any_post_is_labelled(service, tiny, tmp_path):
    (tmp_path / "posts.csv").write_text("text,wave\nwhat a day,1\n")
    outputs = "-o", tmp_path / "out.csv", "--report", tmp_path / "out.html"
    _, message = service.run(
        "label", tmp_path / "posts.csv", *outputs, "--pipeline", tiny, "--by", "waev", status=1
    )
    assert "no column 'waev'" in message
    assert not (tmp_path / "out.csv").exists()


def test_side_heads_reach_the_export_the_api_and_the_report(service, tmp_path):
    folder = tiny_pipeline(tmp_path / "sided", side_heads=HEADS)
    texts = [*sentences(40, "sided"), ""]
    posts, out = write_posts(tmp_path / "posts.csv", texts), tmp_path / "out.csv"
    service.run("label", posts, "-o", out, "--pipeline", folder, "--report", tmp_path / "job.html")
    service.run("report", out, "-o", tmp_path / "export.html")
    service.run("pipeline", "add", "sided", folder)
    job = service.client.wait(service.client.submit(posts, pipeline="sided").id)

    expected = [(row.sentiment, row.has_hope) for row in EmotionClassifier(folder).predict(texts)]
    assert [(r["sentiment"], r["has_hope"]) for r in service.client.results(job.id)] == expected
    tables = [
        re.search("Sentiment and hope.*?</table>", (tmp_path / name).read_text(), re.S)[0]
        for name in ("job.html", "export.html")
    ]
    assert tables[0] == tables[1]
    provenance = json.loads((tmp_path / "out.csv.provenance.json").read_text())
    assert provenance["precisions"] == {"encoder": {"cpu int8": 40}}
