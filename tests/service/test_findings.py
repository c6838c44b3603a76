"""Findings from a job, which must be those from its export."""

import csv
import json

import pytest

from emoglot import Study
from emoglot.errors import InputError
from emoglot.statistics.sheets import sheet_of
from tests.reports.test_report import tick
from tests.reports.test_side_labels import HEADS
from tests.service.support import sentences
from tests.tiny import tiny_pipeline


def same(served, exported):
    assert served.rows == [pytest.approx(row, abs=1e-5) for row in exported.rows]
    assert (served.notes, served.methods) == (exported.notes, exported.methods)


def test_a_job_and_its_export_give_the_same_findings(service, tmp_path):
    rows = [
        (n, f"RT @a {text}" if n % 10 == 0 else text, f"2026-05-{1 + n % 28:02}", f"u{n % 40}")
        for n, text in enumerate(sentences(300, "findings"))
    ]
    with (tmp_path / "posts.csv").open("w", newline="") as file:
        header = "id", "text", "date", "author", "event", "Sentiment", "likes"
        more = ((*row, "-ab"[row[0] % 3], "theirs", row[0] % 7) for row in [*rows, *rows[:30]])
        csv.writer(file).writerows([header, *more])
    service.run("pipeline", "add", "found", tiny_pipeline(tmp_path / "found", side_heads=HEADS))
    client, out, sheet = service.client, tmp_path / "out.csv", tmp_path / "check.xlsx"
    job = client.wait(client.submit(file.name, pipeline="found").id)
    client.export(job.id, out)

    service.run("sample", job.id, "-n", 150, "--by", "event", "-o", sheet)
    tick(sheet, lambda n: ["anger" if n % 4 else "neutral"])
    for options in (
        {"by": ["event", "sentiment,input_Sentiment"], "checked": sheet},
        {"by": "created_at:week", "timezone": "America/Lima", "where": "likes>1"},
        {"retweets": False, "count": "authors", "weight": "likes", "where": "text~e"},
    ):
        same(client.study(job.id, **options).shares(), Study(out, **options).shares())
    served, exported = client.study(job.id, checked=sheet), Study(out, checked=sheet)
    assert "30 repeated an earlier post's id and text" in served.shares().notes[0]
    same(*(study.regress("anger", ["event", "likes"]) for study in (served, exported)))

    sample = client.study(job.id, by="event").sample(90, 1)
    labels = {post.position: {"joy": post.position % 2 == 0} for post in sample.posts}
    found = Study(out, by="event", checked=sheet_of(sample, "Ada", labels)).shares("joy")
    assert [(row["method"], row["checked"]) for row in found.rows] == [("corrected", 30)] * 3

    options = (
        "--by",
        "event",
        "--label",
        "anger",
        "--checked",
        sheet,
        "--figure",
        tmp_path / "f.pdf",
    )
    service.run("compare", job.id, *options, "-o", tmp_path / "d.json")
    differences = json.loads((tmp_path / "d.json").read_text())["rows"]
    assert [row["method"] for row in differences] == ["corrected"] * 3
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")

    with pytest.raises(InputError, match="no column 'evnt'"):
        client.study(job.id, by="evnt").shares()
    with service.http(service.credentials.token) as http:
        route = f"{service.url}/v1/jobs/{job.id}/shares?by=event&label=joy"
        assert http.get(f"{route}&format=csv").text.startswith("event,label,posts,share,low,high")
        assert http.get(f"{route}&format=svg").text.count("<svg") == 1
