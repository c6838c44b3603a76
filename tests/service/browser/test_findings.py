"""Findings, the report and adapting, as controls."""

import csv

from playwright.sync_api import expect

from emoglot_db import adaptations
from emoglot_workers import adapting
from tests.service.browser.support import assert_tidy, button, downloaded, field
from tests.service.coding import code, draw
from tests.service.support import sentences


def test_the_controls_give_the_apis_findings_and_report(site, page, tmp_path):
    site.study(120)
    site.open(page, "jobs/1/findings")
    expect(page.get_by_text("not corrected", exact=True)).to_be_visible()
    assert_tidy(page)
    with site.http() as http:
        draw(http, 80)
        code(http, "ada", 80)
        asked = {"by": "event", "label": "joy", "where": "created_at>=2026-05-03", "sample": 1}
        shares, differences = (
            http.get(f"/v1/jobs/1/{route}", params=asked).json()["rows"]
            for route in ("shares", "compare")
        )
    page.reload()
    field(page, "Group by").select_option("event")
    field(page, "Label").select_option("Joy")
    button(page, "Add a filter").click()
    field(page, "Column").select_option("Date of the post")
    field(page, "Value").fill("2026-05-03")
    button(page, "Add the filter").click()
    figures = page.locator(".figures b")
    expect(figures).to_have_text([f"{row['share']:.1%}" for row in shares])
    expect(page.get_by_text("corrected", exact=True)).to_be_visible()
    assert_tidy(page)

    button(page, "Differences").click()
    expect(figures).to_have_text([f"{100 * differences[0]['difference']:+.1f}".replace("-", "−")])
    assert_tidy(page)
    with downloaded(page, "Table (CSV)", tmp_path).open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert float(row["difference"]) == round(differences[0]["difference"], 6)
    assert downloaded(page, "PDF", tmp_path).read_bytes().startswith(b"%PDF")

    button(page, "Regression").click()
    field(page, "Explained by").select_option("event")
    expect(page.locator(".intervals")).to_contain_text("event, against")
    assert_tidy(page)

    page.get_by_role("link", name="Report").click()
    report = page.frame_locator("iframe")
    expect(report.locator("figure img").first).not_to_have_js_property("naturalWidth", 0)
    expect(report.locator("body")).to_contain_text("2026-05-03")
    assert "by event, for 2 groups" in downloaded(page, "Save the report", tmp_path).read_text()

    page.get_by_text("More options").click()
    page.get_by_label("Use pseudonyms").check()
    expect(page.get_by_role("alert")).to_contain_text("The column event could name someone")
    field(page, "Group by").select_option(index=0)
    expect(page.get_by_role("alert")).to_have_count(0)
    saved = downloaded(page, "Save the report", tmp_path).read_text()
    assert "2026-05-03" in saved
    assert "somebody_with_a_long_name" not in saved
    assert_tidy(page)


def test_a_share_of_authors_is_not_called_one_of_posts(site, page, tmp_path):
    rows = [(text, f"user{n % 12}") for n, text in enumerate(sentences(30, "few"))]
    with (tmp_path / "posts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "author"), *rows])
    site.queue.finish(site.queue.submit(site.queue.corpus(tmp_path / "posts.csv", "ada")))
    site.open(page, "jobs/1/findings?count=authors")
    expect(page.get_by_role("heading", name="Shares of 12 authors")).to_be_visible()


def test_coders_labels_adapt_a_pipeline_that_labels_the_corpus_again(site, page):
    site.study(120)
    with site.http() as http:
        draw(http, 100)
        code(http, "ada", 100)
        code(http, "Bo", 30)
    site.open(page, "jobs/1/adapting")
    expect(page.get_by_text("None yet", exact=True)).to_be_visible()
    field(page, "Name of the new pipeline").fill("town")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="ada/town")).to_be_visible()
    site.queue.finish(2)
    adapting.adapt(*site.queue.do(adaptations.take_due))
    expect(page.get_by_role("table")).to_contain_text("pride Learned")
    assert_tidy(page)
    button(page, "Label this corpus with it").click()
    expect(page.get_by_text("pipeline ada/town")).to_be_visible()
    site.queue.finish(3)
    expect(page.locator(".label", has_text="pride").first).to_be_visible()
    page.get_by_role("link", name="Findings").click()
    page.get_by_label("First").check()
    expect(page.get_by_text("corrected", exact=True)).to_be_visible()


def test_themes_find_a_topic_of_a_few_days_with_its_examples(site, page, tmp_path):
    usual = [(text, f"2026-05-{1 + n % 28:02}") for n, text in enumerate(sentences(150, "usual"))]
    planted = [(f"the bridge is closed {text}", "2026-06-02") for text in sentences(30, "usual")]
    with (tmp_path / "posts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "date"), *usual, *planted])
    site.queue.finish(site.queue.submit(site.queue.corpus(tmp_path / "posts.csv", "ada")))
    site.open(page, "jobs/1/findings?show=themes&from=2026-06-02")
    themes = page.get_by_role("listitem").filter(has_text="All posts")
    button(themes, "bridge").click()
    expect(themes.locator(".examples")).to_contain_text("100.0% of these, against 0.0%")
    expect(themes.locator(".post").first).to_contain_text("the bridge is closed")
    assert_tidy(page)
