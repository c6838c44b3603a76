"""Reports on jobs."""

import csv
import json
import re

from emoglot import EmotionClassifier
from tests.reports.test_report import numbers, tick
from tests.reports.test_side_labels import HEADS
from tests.service.support import sentences, write_posts
from tests.tiny import tiny_pipeline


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
        assert numbers(served, name) == numbers(exported, name)
        # The first report had no checked sample, so it lacks the corrected columns.
        for plain, checked in zip(numbers(labelled, name), numbers(served, name), strict=True):
            assert plain.items() <= checked.items()
    assert numbers(served, "shares") == numbers(exported, "shares")
    assert len(numbers(served, "map")) == 302
    assert (tmp_path / "figures" / "map.png").exists()
    assert "threshold (anger 0.5, disgust 0.5" in exported
    assert "<dd>50.0%</dd>" in served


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
