"""Figures and the page: names, scripts and sizes, and which of their shares are corrected."""

import re
from datetime import timedelta
from xml.etree import ElementTree

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from emoglot import Study
from emoglot.errors import InputError
from emoglot.reports import fonts
from emoglot.reports.files import PAGE, save_figure
from emoglot.reports.names import direction, fit_names
from emoglot.reports.page import build
from tests.reports.test_report import embedded, numbers
from tests.statistics.made import START, biased, coded, table_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @somebody_with_a_long_name: أنا سعيد جدا", "rtl"),
        ("@dana https://example.org/a אני שמח מאוד", "rtl"),
        ("שלום is the first word that I learnt in Hebrew", "ltr"),
    ],
)
def test_a_post_runs_the_way_of_its_own_words(text, expected):
    assert direction(text) == expected


def test_long_names_can_be_told_apart():
    names = [f"{'Hearings of the committee on transport, ' * 4}day {n}" for n in (1, 2)]
    assert [name.split()[-1] for name in fit_names(names, 28)] == ["1", "2"]


def test_a_lone_time_bin_has_an_interval():
    times = [START + timedelta([0, 1, 5][n % 3]) for n in range(300)]
    table = table_of([[n % 2] for n in range(300)], times=times)
    drawn = ElementTree.fromstring(embedded(build(Study(table))[PAGE].decode(), "time.svg"))
    assert [len(node) for node in drawn.iter() if node.get("id") == "lone"] == [1, 1]


def test_a_report_has_the_studys_corrected_groups_and_warns_of_the_others():
    table, truth = biased(np.random.default_rng(0))
    sheet = coded(Study(table).sample(100), truth)
    study = Study(table, by="event", where="created_at>=2026-03-04", checked=sheet)
    page = build(study)[PAGE].decode()
    shown = [row["corrected_share"] for row in numbers(page, "by-1") if row["emotion"] == "anger"]
    rows = study.shares("anger").rows
    assert [row["method"] for row in rows] == ["corrected", "corrected", "model"]
    assert list(map(float, shown[:2])) == pytest.approx([r["share"] for r in rows[:2]], abs=1e-6)
    assert shown[2] == ""
    assert "1 of these groups is not corrected" in page
    assert "keeps to posts where created_at is in or after “2026-03-04”" in page


@pytest.fixture
def font_folder(tmp_path, monkeypatch):
    """The machine has only the fonts in this folder."""
    monkeypatch.setattr(fonts, "_installed", lambda: list(map(str, tmp_path.glob("*.ttf"))))
    fonts._families.cache_clear()
    yield tmp_path
    fonts._families.cache_clear()


def write_font(path, letter):
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    pen.lineTo((0, 700))
    pen.lineTo((700, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "letter"], pen.glyph())
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(letter): "letter"})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (800, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Wedge", "styleName": "Regular", "psName": "Wedge"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)


def test_a_pdf_has_the_size_asked_for_and_embeds_a_font_for_each_script(font_folder):
    found = Study(table_of([[0], [1]], event=["雨", "rain"]), by="event").shares("anger")
    with pytest.raises(InputError, match="No installed font has the letters 雨"):
        save_figure(found, font_folder / "figure.pdf")
    save_figure(found, font_folder / "figure.svg")
    assert "雨" in (font_folder / "figure.svg").read_text()

    write_font(font_folder / "wedge.ttf", "雨")
    fonts._families.cache_clear()
    save_figure(found, font_folder / "figure.pdf", "4x2in")
    pdf = (font_folder / "figure.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 288 144 ]" in pdf
    assert set(re.findall(rb"/FontName /(?:\w+\+)?(\w+)", pdf)) == {b"DejaVuSans", b"Wedge"}
