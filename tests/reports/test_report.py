import base64
import csv
import io
import json
import random
import re
from datetime import UTC, datetime, timedelta
from unicodedata import normalize
from xml.etree import ElementTree

import openpyxl
import pytest
from click.testing import CliRunner

from emoglot.corpus import ReadOptions, Summary
from emoglot.corpus.summary import Column
from emoglot.datasets.labelled import LabelOptions, read_labelled
from emoglot.exports import Layout, write_export
from emoglot.facts import facts
from emoglot.posts import Labelled, Post
from emoglot.resolve import resolve_pipeline
from emoglot.statistics.study import Study
from emoglot.statistics.timeline import timeline
from emoglot_cli.main import main
from tests.tiny import tiny_pipeline

LABELS = ("anger", "joy")
LAYOUT = Layout(LABELS, True, False, Summary(extras=[Column("topic"), Column("real name")]))
START = datetime(2026, 3, 2, tzinfo=UTC)
MARKUP = '=1+1 <script>alert("$x$")</script> &amp;'


def labelled(n, anger, joy, text=None, at=None, language="en"):
    extra = {"topic": MARKUP if n % 2 else "trains", "real name": "Ada Byron"}
    post = Post(f"p{n}", text or f"post {'x' * (n % 50)}{n}", at, "ada_b", None, "a.csv", extra)
    return Labelled(
        post, "ok", None, language, None, [anger, joy], [int(anger > 0.5), int(joy > 0.5)]
    )


def corpus():
    """400 scored posts: anger in a quarter, joy in a half, both in a quarter, on four days."""
    rows = [
        labelled(
            n,
            0.8 if n % 4 == 0 else 0.1,
            0.7 if n % 2 == 0 else 0.1,
            at=START + timedelta(n // 100),
        )
        for n in range(400)
    ]
    for n in 0, 4, 8:
        rows[n] = labelled(
            n, 0.99, 0.7, f"RT @ada_b{n} {MARKUP} https://a.example/{n}", START, "sw"
        )
    rows[12].post.text = rows[16].post.text
    return [*rows, Labelled(Post("e", ""), "empty", "The post has no text.")]


def export(path, rows=None, **provenance):
    write_export(corpus() if rows is None else rows, str(path), LAYOUT, provenance)
    return path


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def report(source, *options):
    run("report", source, "-o", source.with_name("report.html"), *options)
    return source.with_name("report.html").read_text()


def embedded(page, name):
    found = re.search(rf'download="{name}" href="data:[^,]+,([^"]*)"', page)
    return base64.b64decode(found[1]).decode()


def numbers(page, name):
    return list(csv.DictReader(io.StringIO(embedded(page, f"{name}.csv"))))


def tick(path, truth):
    """Mark a sample as a person would: a 1 where an emotion is, and nothing elsewhere."""
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.rows
    for row in rows:
        cells = {title.value: cell for title, cell in zip(header, row, strict=True)}
        for emotion in truth(cells["position"].value - 1):
            cells[emotion].value = 1
    book.save(path)
    return path


@pytest.mark.parametrize(
    "name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx", "a.csv.gz", "a.jsonl.zst"]
)
def test_every_kind_of_export_gives_the_right_numbers(tmp_path, name):
    page = report(export(tmp_path / name), "--by", "TOPIC")
    assert {r["emotion"]: r["share"] for r in numbers(page, "shares")} == {
        "anger": "0.25",
        "joy": "0.5",
        "neutral": "0.5",
    }
    assert [(r["also"], r["share"]) for r in numbers(page, "together")] == [
        ("joy", "1.0"),
        ("anger", "0.5"),
    ]
    days = [r for r in numbers(page, "time") if r["emotion"] == "joy"]
    assert [(r["start"][:10], r["posts"]) for r in days] == [
        (f"2026-03-0{d}", "100") for d in "2345"
    ]
    topics = {r["topic"]: r["share"] for r in numbers(page, "by-1") if r["emotion"] == "joy"}
    assert topics == {"trains": "1.0", f"'{MARKUP}": "0.0"}
    assert "Of 401 posts, 400 were scored and the rest excluded (1 empty)" in page
    assert "<dd>0.2%</dd>" in page  # one repeat


def test_an_export_saved_again_by_a_spreadsheet_gives_the_same_numbers(tmp_path):
    path = export(tmp_path / "a.csv")
    expected = numbers(report(path), "time")
    rows = list(csv.reader(io.StringIO(path.read_text())))
    for row in rows[1:]:
        row[6:8] = (score.replace(".", ",") for score in row[6:8])
    rows[0] = [name.replace("_i", " i").title() for name in rows[0]]
    rows[-1][6:8] = "NA", "NA"
    with path.open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    assert numbers(report(path), "time") == expected


def test_posts_stay_text_and_the_page_loads_nothing(tmp_path):
    page = report(export(tmp_path / "a.csv"), "--by", "topic")
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 2  # once under each emotion, as the three are repeats
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    drawn = ElementTree.fromstring(embedded(page, "by-1.svg"))
    assert "=1+1" in "".join(drawn.itertext())
    assert not [node for node in drawn.iter() if node.tag.endswith("script")]


def test_a_pseudonymised_report_names_nobody(tmp_path):
    path = export(tmp_path / "a.csv")
    page = report(path, "--pseudonymise", "--by", "author", "--by", "source")
    everything = page + "".join(embedded(page, f"by-{n}.{x}") for n in "12" for x in ("svg", "csv"))
    assert not re.search(r"ada_b|a\.example|a\.csv|Byron", everything)
    assert "user_" in embedded(page, "by-1.csv")
    refusal = run(
        "report", path, "-o", tmp_path / "r.html", "--pseudonymise", "--by", "real name", status=1
    )
    assert "could name someone" in refusal


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
def test_a_pseudonymised_reports_examples_have_no_id_and_no_other_author(tmp_path, name):
    rows = [labelled(n, 0.1, 0.1) for n in range(30)]
    rows[0] = labelled(0, 0.99, 0.1, "So angry at Quokka today")
    rows[0].post.id, rows[-1].post.author = "1440716895355764743", "quokka"
    page = report(export(tmp_path / name, rows), "--pseudonymise")
    assert "So angry at user_" in page
    assert not re.search("Quokka|1440716895355764743", page)


def test_weak_and_unmeasured_languages_are_named(tmp_path):
    quality = {
        "source": "a test set",
        "languages": {"en": {"value": 0.41, "low": 0.4, "high": 0.5}},
    }
    page = " ".join(report(export(tmp_path / "a.csv", quality=quality)).split())
    assert "weak in the languages of 99.2%" in page
    assert re.search(r"Swahili(<[^>]+>[\d.%]*)+never measured", page)


@pytest.mark.parametrize(
    "rows",
    [[labelled(0, 0.1, 0.1)], [Labelled(Post("1", ""), "empty", "No text.")]],
    ids=["one", "none"],
)
def test_a_tiny_corpus_with_no_dates_has_a_report(tmp_path, rows):
    page = report(export(tmp_path / "a.csv", rows))
    assert ("have no dates" in page) == (rows[0].status == "ok")
    assert "Methods" in page


def test_bins_suit_the_span_and_stray_dates_are_counted(tmp_path):
    def line(step, stray=()):
        times = [*(START + n * step for n in range(3000)), *stray, None]
        rows = [labelled(n, 0.9, 0.1, at=at) for n, at in enumerate(times)]
        return timeline(Study(export(tmp_path / "a.parquet", rows)).selected, None)

    steps = [timedelta(seconds=1), timedelta(minutes=1), timedelta(hours=1), timedelta(1)]
    assert [line(step).unit for step in steps] == ["minute", "hour", "week", "month"]
    found = line(timedelta(minutes=1), [datetime(1970, 1, 1, tzinfo=UTC)])
    assert (found.unit, found.outlying, found.undated) == ("hour", 1, 1)
    assert sum(group.posts for group in found.bins) == 3000


def test_figures_are_saved_with_their_numbers(tmp_path):
    page = report(export(tmp_path / "a.csv"), "--figures", tmp_path / "figures")
    assert (tmp_path / "figures" / "time.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "figures" / "shares.csv").read_bytes().decode() == embedded(
        page, "shares.csv"
    )
    assert len(list((tmp_path / "figures").iterdir())) == 4 * 4


def test_a_file_that_is_no_export_is_refused(tmp_path):
    (tmp_path / "posts.csv").write_text("id,text\n1,hello\n")
    assert "not an export" in run(
        "report", tmp_path / "posts.csv", "-o", tmp_path / "r.html", status=1
    )


def truly(position):
    """The model finds anger twice as often as it is there."""
    return ["joy", "anger"][: 2 - bool(position % 8)] if position % 2 == 0 else ["neutral"]


def test_a_checked_sample_corrects_the_shares_and_can_train_a_head(tmp_path):
    path, sample = export(tmp_path / "a.csv"), tmp_path / "check.xlsx"
    run("sample", path, "-n", 200, "-o", sample)
    header, *rows = openpyxl.load_workbook(sample).active.values
    assert header == ("position", "id", "text", "anger", "joy", "neutral", "draw")
    assert len({row[0] for row in rows}) == 200
    assert all(row[3:6] == (None,) * 3 and row[1] == f"p{row[0] - 1}" for row in rows)
    assert "are needed" in run(
        "report", path, "--checked", sample, "-o", tmp_path / "r.html", status=1
    )

    page = report(path, "--checked", tick(sample, truly))
    anger = numbers(page, "shares")[0]
    assert float(anger["corrected_low"]) < 0.125 < float(anger["corrected_high"]) < 0.25
    marked = sum((row[0] - 1) % 8 == 0 for row in rows)
    precision = marked / sum((row[0] - 1) % 4 == 0 for row in rows)
    assert re.search(rf'"Marked">{marked} .*?"Precision">\s*{precision:.1%} .*?100.0%', page, re.S)
    assert len([r for r in numbers(page, "time") if r["series"] == "corrected"]) >= 2 * 3
    assert "may hold your labels" in run("sample", path, "-o", sample, status=1)

    dataset = read_labelled([sample], ReadOptions(), LabelOptions())
    assert dataset.labels == LABELS
    assert dataset.levels.tolist() == [
        [int(e in truly(row[0] - 1)) for e in LABELS] for row in rows
    ]


def test_another_corpuss_sample_is_refused(tmp_path):
    rows = corpus()[:400]
    random.Random(0).shuffle(rows)
    run("sample", export(tmp_path / "other.csv", rows), "-o", tmp_path / "check.xlsx")
    checked = tick(tmp_path / "check.xlsx", truly)
    path = export(tmp_path / "a.csv")
    assert "another text" in run(
        "report", path, "--checked", checked, "-o", tmp_path / "r.html", status=1
    )


def test_a_recorded_measurement_counts_only_for_the_pipeline_that_was_measured(tmp_path):
    folder = tiny_pipeline(tmp_path / "tiny")
    rows = [f"post {n},{'de' if n % 10 else 'fr'},{n % 2}" for n in range(600)]
    (tmp_path / "gold.csv").write_text("\n".join(["text,language,joy", *rows]))
    options = "--pipeline", folder, "--record", "ours", "--json"
    printed = run("evaluate", tmp_path / "gold.csv", *options)
    measured = json.loads(printed)["groups"]["de"]["macro_f1"]
    assert facts(resolve_pipeline(folder))["quality"]["languages"] == {"de": measured}
    assert facts(resolve_pipeline(tiny_pipeline(folder, head_seed=1)))["quality"] is None


def test_a_sample_saved_as_a_localised_csv_gives_the_same_shares(tmp_path):
    rows = [labelled(n, 0.8 if n % 4 == 0 else 0.1, 0.1, f"qué día {n}") for n in range(2000)]
    path, sample = export(tmp_path / "a.csv", rows), tmp_path / "check.xlsx"
    run("sample", path, "-n", 50, "-o", sample)
    header, *marked = openpyxl.load_workbook(tick(sample, truly)).active.values
    with sample.with_suffix(".csv").open("w", newline="") as file:
        saved = [(f"{n:,}".replace(",", "."), i, normalize("NFD", t), *m) for n, i, t, *m in marked]
        csv.writer(file, delimiter=";").writerows([header, *saved])
    expected = numbers(report(path, "--checked", sample), "shares")
    assert numbers(report(path, "--checked", file.name), "shares") == expected


def test_a_scored_row_without_a_score_is_refused(tmp_path):
    path = export(tmp_path / "a.csv")
    path.write_text(path.read_text().replace(",0.99,", ",NaN,", 1))
    assert "Post 1 of" in run("report", path, "-o", tmp_path / "r.html", status=1)


def test_an_export_that_lost_a_score_column_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,status,note,language,emotions,joy\n1,grr,ok,,,anger,0")
    assert "'anger'" in run("report", tmp_path / "a.csv", "-o", tmp_path / "r.html", status=1)
