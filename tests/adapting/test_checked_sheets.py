"""From a sample's sheet to an adapted pipeline, and back to shares that the same sheet corrects."""

import numpy as np
import openpyxl
import pytest

from emoglot import EmotionClassifier, adapt
from emoglot.corpus import Summary
from emoglot.datasets.overlap import save_seen
from emoglot.errors import InputError
from emoglot.exports import Layout, write_export
from emoglot.facts import facts
from emoglot.posts import Post
from emoglot.statistics.sample_sheet import workbook
from emoglot.statistics.study import Study
from tests.adapting.coders import noisy

CORPUS = noisy(600)


def label(pipeline, path):
    classifier = EmotionClassifier(pipeline)
    rows = classifier.label(Post(str(n), row["text"]) for n, row in enumerate(CORPUS))
    definition = classifier.pipeline.definition
    provenance = {"pipeline": definition, **facts(classifier.pipeline)}
    write_export(rows, str(path), Layout.of(definition, Summary()), provenance)
    return path


@pytest.fixture
def sheet(tmp_path, base):
    """A coder ticks 150 of 160 drawn posts, and adds a column for a label of their own."""
    path = tmp_path / "check.xlsx"
    path.write_bytes(workbook(Study(label(base, tmp_path / "before.csv")).sample(160)))
    book = openpyxl.load_workbook(path)
    posts = book["posts"]
    posts.cell(1, posts.max_column + 1, "Pride")
    columns = {cell.value: cell.column for cell in posts[1]}
    for row in range(2, 152):
        truth = CORPUS[posts.cell(row, columns["position"]).value - 1]
        posts.cell(row, columns["anger" if truth["anger"] else "neutral"], "✓")
        posts.cell(row, columns["Pride"], "✓" if truth["pride"] else None)
    book.save(path)
    return path


def test_the_sheet_that_adapted_a_pipeline_checks_it_by_cross_fitting(tmp_path, base, sheet):
    adapted = adapt(sheet, tmp_path / "mine", pipeline=base)
    assert [(own.label, own.outcome) for own in adapted.labels] == [
        ("anger", "adapted"),
        ("pride", "learned"),
    ]
    assert (adapted.posts, adapted.left_out) == (150, {"unlabelled": 10})

    study = Study(label(tmp_path / "mine", tmp_path / "after.csv"), checked=sheet)
    for own in adapted.labels:
        check = study.checked.labels[own.label]
        f1 = 2 * (check.said @ check.truth) / (check.said.sum() + check.truth.sum())
        assert f1 == pytest.approx(own.f1_after, abs=1e-4)
        fitted = study.table.values("score", own.label)[check.indices]
        assert np.abs(check.scores - check.truth).mean() > np.abs(fitted - check.truth).mean()
    findings = study.shares(["anger", "pride"])
    for row in findings.frame().to_dicts():
        assert row["method"] == "corrected"
        assert row["low"] < np.mean([post[row["label"]] for post in CORPUS]) < row["high"]
    assert "with 150 posts labelled by people" in findings.methods
    assert "150 of them had also adapted the pipeline" in findings.methods
    applied = study.table.provenance["pipeline"]["adaptation"]["thresholds"]
    assert f"(pride {applied['pride']:.3g})" in findings.methods


def test_a_sheet_that_a_language_model_filled_is_no_check(tmp_path, base, sheet):
    adapt(sheet, tmp_path / "mine", pipeline=base, model_labelled=True)
    results = label(tmp_path / "mine", tmp_path / "after.parquet")
    assert "labelled by a language model" in Study(results).shares().methods
    with pytest.raises(InputError, match="people must label the check"):
        Study(results, checked=sheet).shares()


def test_a_sheet_that_trained_a_pipeline_is_no_check(tmp_path, base, sheet):
    save_seen(base, [row["text"] for row in CORPUS])
    with pytest.raises(InputError, match=r"150 of the 150 posts in check\.xlsx trained"):
        Study(label(base, tmp_path / "after.csv"), checked=sheet).shares()
