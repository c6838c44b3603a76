from playwright.sync_api import expect

from emoglot.posts import EMOTIONS
from emoglot_db import browsing
from tests.service.browser.support import assert_tidy, button, field


def test_posts_are_browsed_by_label_group_date_language_and_words(site, page, monkeypatch):
    # Each answer then covers seven posts, as one covers a part of a large corpus.
    monkeypatch.setattr(browsing, "STEP_POSTS", 7)
    monkeypatch.setattr(browsing, "SEARCH_SECONDS", 0)
    rows = [row for row in site.study(70) if row.status == "ok"]
    site.open(page, "jobs/1")
    shown = page.locator(".post")

    def texts(kept):
        assert kept
        return [row.post.text for row in kept]

    expect(shown).to_have_text(texts(rows[:25]))
    button(page, "Next").click()
    expect(shown).to_have_text(texts(rows[25:50]))
    button(page, "Previous").click()
    expect(shown).to_have_text(texts(rows[:25]))
    assert_tidy(page)

    commonest = max(range(6), key=lambda n: sum(row.levels[n] > 0 for row in rows))
    field(page, "Label").select_option(EMOTIONS[commonest].capitalize())
    field(page, "Group by").select_option("event")
    field(page, "Group").select_option("final")
    field(page, "From (UTC)").fill("2026-05-04")
    field(page, "To (UTC)").fill("2026-05-12")
    kept = [
        row
        for row in rows
        if row.levels[commonest] and row.post.extra["event"] == "final"
        if 4 <= row.post.created_at.day <= 12
    ]
    expect(shown).to_have_text(texts(kept))
    page.reload()
    expect(shown).to_have_text(texts(kept))

    button(page, "Clear the filters").click()
    field(page, "Language").select_option("Russian")
    field(page, "Words").fill("прекрасный")
    expect(shown).to_have_text(["Это ПРЕКРАСНЫЙ день"])
    field(page, "Words").fill("nowhere")
    expect(page.get_by_text("No posts match")).to_be_visible()
