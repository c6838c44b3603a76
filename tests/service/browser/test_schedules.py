from playwright.sync_api import expect

from emoglot_workers.courier import watched_folder
from emoglot_workers.courier.loop import do_one_errand
from tests.service.browser.support import assert_tidy, button, field, press
from tests.service.support import write_posts


def test_a_schedule_is_made_fails_makes_it_up_and_is_removed(site, page, tmp_path, monkeypatch):
    monkeypatch.setenv("EMOGLOT_SCHEDULE_FOLDER", str(tmp_path))
    monkeypatch.setattr(watched_folder.Arrival, "unchanged_seconds", lambda _: 3600)
    inbox, results = tmp_path / "ada" / "inbox", tmp_path / "ada" / "results"
    for folder in inbox, results:
        folder.mkdir(parents=True)
    site.queue.corpus(["hello there"], "ada")
    site.open(page, "schedules")
    expect(page.get_by_text("No schedules yet")).to_be_visible()
    press(page, "New schedule")
    field(page, "Repeats").select_option("Every Monday")
    field(page, "At").fill("04:30")
    expect(page.get_by_role("dialog")).to_contain_text("04:30 GMT+9")
    field(page, "Take new files from").select_option("inbox")
    field(page, "Deliver results to").select_option("results")
    assert_tidy(page)
    button(page, "Add the schedule").click()
    schedule = page.get_by_role("article")
    for words in "Monday", "04:30", "Asia/Tokyo":
        expect(schedule).to_contain_text(words)

    def run():
        button(page, "Run now").click()
        expect(schedule.locator(".runs .state")).to_have_text("reading")
        assert do_one_errand(site.queue.engine)

    inbox.rename(away := tmp_path / "away")
    run()
    expect(schedule.locator(".problem")).to_contain_text("no folder 'inbox'")
    assert_tidy(page)
    write_posts(away.rename(inbox) / "night.csv", ["good day"])
    run()
    for (job_id,) in site.queue.sql("SELECT max(id) FROM jobs"):
        assert len(site.queue.finish(job_id)) == 2
    site.queue.tick()
    assert do_one_errand(site.queue.engine)
    expect(schedule.locator(".runs .state")).to_have_text("done")
    expect(schedule).to_contain_text("Wrote ")
    page.get_by_text("Earlier runs").click()
    expect(schedule.locator("details .state")).to_have_text("failed")

    button(page, "Remove this schedule").click()
    press(page, "Remove")
    expect(page.get_by_text("No schedules yet")).to_be_visible()
